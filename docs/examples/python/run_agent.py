"""Creates an agent and streams one run of it, over gRPC. The argument is the prompt."""

import os
import sys
import uuid

import grpc

import retinue_pb2 as pb
import retinue_pb2_grpc as rpc

workspace = os.environ["RETINUE_WORKSPACE_ID"]
auth = [("authorization", f"Bearer {os.environ['RETINUE_TOKEN']}")]
prompt = sys.argv[1] if len(sys.argv) > 1 else "Say hello."

# Plain text suits loopback. Across a network, use grpc.secure_channel to a proxy that ends TLS.
with grpc.insecure_channel(os.environ["RETINUE_GRPC_ADDRESS"]) as channel:
    runtimes = rpc.RuntimesServiceStub(channel).ListRuntimes(
        pb.PagedInWorkspace(workspace_id=workspace), metadata=auth
    )
    for runtime in runtimes.items:
        print(f"runtime {runtime.name}: {runtime.status}")
    online = [runtime for runtime in runtimes.items if runtime.status == "online"]
    if not online:
        sys.exit('No runtime is online. Run "retinue daemon start".')

    agent = rpc.AgentsServiceStub(channel).CreateAgent(
        pb.CreateAgent(
            workspace_id=workspace,
            name=f"Python example {uuid.uuid4().hex[:8]}",
            runtime_id=online[0].id,
            instructions="Answer briefly.",
        ),
        metadata=auth,
    )
    tasks = rpc.TasksServiceStub(channel)
    task = tasks.RunAgent(pb.RunAgent(workspace_id=workspace, agent_id=agent.id, prompt=prompt), metadata=auth)

    for event in tasks.WatchTask(pb.WatchTask(workspace_id=workspace, task_id=task.id), metadata=auth):
        if event.HasField("task"):
            task = event.task
        elif event.message.type == "text":
            print(event.message.content, end="", flush=True)
        elif event.message.type == "tool_use":
            print(f"\n[{event.message.tool}]")

print(f"\ntask {task.status}")
if task.status != "completed":
    sys.exit(task.error or "The task did not complete.")
