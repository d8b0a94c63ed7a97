// Creates an agent and streams one run of it, over gRPC. The argument is the prompt.
package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log"
	"os"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"

	pb "retinue/v1"
)

func main() {
	prompt := "Say hello."
	if len(os.Args) > 1 {
		prompt = os.Args[1]
	}
	if err := run(prompt); err != nil {
		log.Fatal(err)
	}
}

func run(prompt string) error {
	workspace := os.Getenv("RETINUE_WORKSPACE_ID")
	ctx := metadata.AppendToOutgoingContext(context.Background(), "authorization", "Bearer "+os.Getenv("RETINUE_TOKEN"))
	// Plain text suits loopback. Across a network, use TLS credentials to a proxy that ends TLS.
	conn, err := grpc.NewClient(os.Getenv("RETINUE_GRPC_ADDRESS"), grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return err
	}
	defer conn.Close()

	runtimes, err := pb.NewRuntimesServiceClient(conn).ListRuntimes(ctx, &pb.PagedInWorkspace{WorkspaceId: workspace})
	if err != nil {
		return err
	}
	var online *pb.Runtime
	for _, runtime := range runtimes.Items {
		fmt.Printf("runtime %s: %s\n", runtime.Name, runtime.Status)
		if online == nil && runtime.Status == "online" {
			online = runtime
		}
	}
	if online == nil {
		return errors.New(`no runtime is online: run "retinue daemon start"`)
	}

	agent, err := pb.NewAgentsServiceClient(conn).CreateAgent(ctx, &pb.CreateAgent{
		WorkspaceId:  workspace,
		Name:         "Go example " + rand.Text()[:8],
		RuntimeId:    online.Id,
		Instructions: proto.String("Answer briefly."),
	})
	if err != nil {
		return err
	}
	tasks := pb.NewTasksServiceClient(conn)
	task, err := tasks.RunAgent(ctx, &pb.RunAgent{WorkspaceId: workspace, AgentId: agent.Id, Prompt: prompt})
	if err != nil {
		return err
	}

	events, err := tasks.WatchTask(ctx, &pb.WatchTask{WorkspaceId: workspace, TaskId: task.Id})
	if err != nil {
		return err
	}
	for {
		event, err := events.Recv()
		if err == io.EOF {
			break
		}
		if err != nil {
			return err
		}
		switch message := event.GetMessage(); {
		case event.Task != nil:
			task = event.Task
		case message.GetType() == "text":
			fmt.Print(message.GetContent())
		case message.GetType() == "tool_use":
			fmt.Printf("\n[%s]\n", message.GetTool())
		}
	}
	fmt.Printf("\ntask %s\n", task.Status)
	if task.Status != "completed" {
		return fmt.Errorf("the task did not complete: %s", task.GetError())
	}
	return nil
}
