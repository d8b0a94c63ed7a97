import { once } from 'node:events';
import { createServer, request as forward } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { LLMock } from '@copilotkit/aimock';

export type ModelStep = { say: string } | { call: string; input: object } | { failWith: number };

const USAGE = { input_tokens: 100, output_tokens: 10 };

/** A model server on loopback that plays back a script, and keeps what it was sent. */
export class ScriptedModel {
  /** The body of each request of the agent's own, as it was sent. */
  readonly requests: string[] = [];
  private steps: ModelStep[] = [];
  private readonly server = new LLMock({ port: 0, host: '127.0.0.1' });

  /** In front of it, because the mock keeps only the parts of a request that it understands. */
  private readonly recorder = createServer((request, response) => {
    void buffer(request).then(
      (body) => {
        if (/"tools": ?\[\s*\{/.test(body.toString()) && !request.url?.includes('count_tokens'))
          this.requests.push(body.toString());
        forward(this.server.url + request.url!, { method: request.method, headers: request.headers }, (reply) =>
          reply.pipe(response.writeHead(reply.statusCode!, reply.headers)),
        )
          .on('error', () => response.destroy())
          .end(body);
      },
      () => response.destroy(),
    );
  });

  static async start(): Promise<ScriptedModel> {
    const model = new ScriptedModel();
    model.server.addFixture({ match: { predicate: () => true }, response: (request) => model.answer(request) });
    await Promise.all([model.server.start(), once(model.recorder.listen(0, '127.0.0.1'), 'listening')]);
    return model;
  }

  /** What points Claude Code at this model, with its telemetry and updates off. */
  get env(): Record<string, string> {
    return {
      ANTHROPIC_BASE_URL: `http://127.0.0.1:${(this.recorder.address() as AddressInfo).port}`,
      ANTHROPIC_API_KEY: 'scripted-model-key',
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      DISABLE_TELEMETRY: '1',
      DISABLE_AUTOUPDATER: '1',
      DO_NOT_TRACK: '1',
    };
  }

  /** The last step repeats. */
  script(steps: ModelStep[]): void {
    this.steps = [...steps];
    this.requests.length = 0;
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
      return { toolCalls: [{ name: step.call, arguments: JSON.stringify(step.input) }], usage: USAGE };
    return { status: step.failWith, error: { message: `scripted ${step.failWith}`, type: 'api_error' } };
  }
}
