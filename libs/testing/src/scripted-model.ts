import { createServer, request as forward } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { LLMock } from '@copilotkit/aimock';
import type { ToolCall } from '@retinue/harnesses/rigs/index';
import { listenOnLoopback } from './loopback.js';

export type ModelStep = { say: string } | ToolCall | { failWith: number; saying?: string };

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

/** The mock knows nothing of caches. Each of these adds cached input to a reply's usage, as its API counts that. */
const CACHED_INPUT: [api: RegExp, counts: RegExp, withCached: (cached: number) => string][] = [
  [
    /\/messages/,
    /"input_tokens":100\b/g,
    (cached) => `"input_tokens":100,"cache_read_input_tokens":${cached},"cache_creation_input_tokens":0`,
  ],
  [
    /\/responses/,
    /"input_tokens":100,"output_tokens":10,"total_tokens":110/g,
    (cached) =>
      `"input_tokens":${100 + cached},"input_tokens_details":{"cached_tokens":${cached}},"output_tokens":10,"total_tokens":${110 + cached}`,
  ],
  [
    /\/chat\/completions/,
    /"prompt_tokens":100,"completion_tokens":10,"total_tokens":110/g,
    (cached) =>
      `"prompt_tokens":${100 + cached},"prompt_tokens_details":{"cached_tokens":${cached}},"completion_tokens":10,"total_tokens":${110 + cached}`,
  ],
  [
    /generateContent/i,
    /"promptTokenCount":100,"candidatesTokenCount":10,"totalTokenCount":110/g,
    (cached) =>
      `"promptTokenCount":${100 + cached},"cachedContentTokenCount":${cached},"candidatesTokenCount":10,"totalTokenCount":${110 + cached}`,
  ],
];

/** The mock serves Vertex AI's requests under the path of the Gemini API. */
const VERTEX_PATH = /^\/v1\w*\/publishers\/google\/models\//;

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
  private cachedTokens = 0;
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
        forward(
          this.server.url + request.url!.replace(VERTEX_PATH, '/v1beta/models/'),
          { method: request.method, headers: request.headers },
          (reply) => {
            delete reply.headers['content-length'];
            response.writeHead(reply.statusCode!, reply.headers);
            reply
              .setEncoding('utf8')
              .on('data', (text: string) => response.write(this.completed(text, request.url!)))
              .on('close', () => response.end());
          },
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
    [model.url] = await Promise.all([listenOnLoopback(model.recorder), model.server.start()]);
    return model;
  }

  /** The last step repeats. Each reply costs 100 tokens of input and 10 of output, and reads `cachedTokens` more from the cache. */
  script(steps: ModelStep[], { cachedTokens = 0 } = {}): void {
    this.steps = [...steps];
    this.cachedTokens = cachedTokens;
    this.requests.length = this.asked.length = 0;
    this.keys.clear();
  }

  stop(): Promise<void> {
    this.recorder.close().closeAllConnections();
    return this.server.stop();
  }

  /** Adds to a piece of a reply what the mock cannot say. */
  private completed(piece: string, path: string): string {
    const text = piece.replaceAll(NAMESPACED, '"namespace":"$1","name":"$2"');
    const [, counts, withCached] = CACHED_INPUT.find(([api]) => api.test(path)) ?? [];
    return counts && this.cachedTokens > 0 ? text.replaceAll(counts, withCached!(this.cachedTokens)) : text;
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
    return { status: step.failWith, error: { message: step.saying ?? `scripted ${step.failWith}`, type: 'api_error' } };
  }
}
