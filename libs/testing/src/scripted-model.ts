import { createServer, request as forward } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { LLMock } from '@copilotkit/aimock';
import type { ToolCall } from '@retinue/harnesses/rigs/index';
import { listenOnLoopback } from './loopback.js';

export type ModelStep = { say: string } | ToolCall | { failWith: number };

/** What each reply costs, in the words of each API. */
const USAGE = {
  input_tokens: 100,
  output_tokens: 10,
  prompt_tokens: 100,
  completion_tokens: 10,
  total_tokens: 110,
  promptTokenCount: 100,
  candidatesTokenCount: 10,
  totalTokenCount: 110,
};

/** The mock cannot give a call a namespace, so that travels in the call's name and is split off afterwards. */
const NAMESPACED = /"name":"(\w+)\.\.(\w+)"/g;

/** A model server on loopback that plays back a script, and keeps what it was sent. */
export class ScriptedModel {
  url!: string;
  /** The body of each request of the agent's own, as it was sent. */
  readonly requests: string[] = [];
  /** The method and path of every request that had a body, the agent's own or not. */
  readonly asked: string[] = [];
  /** The keys that those requests carried. */
  readonly keys = new Set<string>();
  /** When the first of them arrived, by `performance.now()`. */
  firstRequestAt = 0;
  private steps: ModelStep[] = [];
  private readonly server = new LLMock({ port: 0, host: '127.0.0.1' });

  /** In front of it, because the mock keeps only the parts of a request that it understands. */
  private readonly recorder = createServer((request, response) => {
    void buffer(request).then(
      (body) => {
        if (body.length > 0) this.asked.push(`${request.method} ${request.url}`);
        const key = request.headers['x-api-key'] ?? request.headers['x-goog-api-key'] ?? request.headers.authorization;
        if (body.length > 0 && key) this.keys.add(String(key).replace(/^Bearer /, ''));
        const isAgents = /"tools": ?\[\s*\{/.test(body.toString()) && !/count_?tokens|input_tokens/i.test(request.url!);
        if (isAgents && this.requests.push(body.toString()) === 1) this.firstRequestAt = performance.now();
        forward(this.server.url + request.url!, { method: request.method, headers: request.headers }, (reply) => {
          delete reply.headers['content-length'];
          response.writeHead(reply.statusCode!, reply.headers);
          reply
            .setEncoding('utf8')
            .on('data', (text: string) => response.write(text.replaceAll(NAMESPACED, '"namespace":"$1","name":"$2"')))
            .on('close', () => response.end());
        })
          .on('error', () => response.destroy())
          .end(body);
      },
      () => response.destroy(),
    );
  });

  static async start(): Promise<ScriptedModel> {
    const model = new ScriptedModel();
    model.server.addFixture({ match: { predicate: () => true }, response: (request) => model.answer(request) });
    [model.url] = await Promise.all([listenOnLoopback(model.recorder), model.server.start()]);
    return model;
  }

  /** The last step repeats. */
  script(steps: ModelStep[]): void {
    this.steps = [...steps];
    this.requests.length = this.asked.length = 0;
    this.keys.clear();
  }

  stop(): Promise<void> {
    this.recorder.close().closeAllConnections();
    return this.server.stop();
  }

  private answer(request: { tools?: unknown[] }) {
    // Tools also ask for titles and the like. Only the agent's own requests offer tools.
    if (!request.tools?.length) return { content: 'Untitled' };

    const step = (this.steps.length > 1 ? this.steps.shift() : this.steps[0]) ?? { failWith: 500 };
    if ('say' in step) return { content: step.say, usage: USAGE };
    if ('call' in step)
      return {
        toolCalls: [
          {
            name: step.namespace ? `${step.namespace}..${step.call}` : step.call,
            arguments: JSON.stringify(step.input),
          },
        ],
        usage: USAGE,
      };
    return { status: step.failWith, error: { message: `scripted ${step.failWith}`, type: 'api_error' } };
  }
}
