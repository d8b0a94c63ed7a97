/** The small agent behind every stand-in: it asks the model, runs what that calls, and saves what was said. */
import { exec } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { request, type IncomingMessage } from 'node:http';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';

export interface Call {
  id: string;
  name: string;
  input: object;
}

export interface Step {
  text: string;
  calls: Call[];
  input: number;
  output: number;
}

/** How a face shows a turn. */
export interface Listener {
  /** The model has replied. Its calls are made next. */
  replied?(step: Step): unknown;
  /** Returning false denies the call. */
  calling?(call: Call): Promise<boolean> | void;
  called?(call: Call, output: string): unknown;
}

interface Message {
  role: 'system' | 'user' | 'assistant' | 'tool';
  content: string | null;
  tool_calls?: { id: string; function: { name: string; arguments: string } }[];
  tool_call_id?: string;
}

interface Completion {
  choices: [{ message: Message }];
  usage: { prompt_tokens: number; completion_tokens: number };
}

export interface Server {
  command: string;
  args?: string[];
  env?: Record<string, string>;
}

export class ProviderError extends Error {
  constructor(
    readonly status: number,
    body: string,
  ) {
    super(`HTTP ${status}: ${body}`);
  }
}

export const MODELS = ['small', 'large'];

export const inHome = (...parts: string[]): string => join(homedir(), ...parts);

export const readIfThere = (path: string): string => (existsSync(path) ? readFileSync(path, 'utf8') : '');

export function save(path: string, content: string): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
}

/** As strict tools do, it skips a skill whose name is not its folder's. */
const skillsIn = (directory: string): string[] =>
  (existsSync(directory) ? readdirSync(directory) : []).flatMap((name) => {
    const head = /^---\n(.*?\n)---/s.exec(readIfThere(join(directory, name, 'SKILL.md')))?.[1];
    return head?.includes(`name: ${name}\n`) ? [`A skill:\n${head}`] : [];
  });

export class Agent {
  model = MODELS[0]!;
  effort?: string;
  readonly history: Message[];
  private readonly tools = new Map<string, (input: object, signal?: AbortSignal) => Promise<string>>();

  /**
   * @param store Holds a folder for each session.
   * @param skills The folder in the working directory where it looks for skills, if it looks for any.
   */
  constructor(
    private readonly place: { cwd: string; store: string; skills?: string },
    readonly id: string = randomUUID(),
  ) {
    this.history = JSON.parse(readIfThere(this.file) || '[]') as Message[];
    this.tools.set(
      'shell',
      (input, signal) =>
        new Promise((resolve) =>
          exec((input as { command: string }).command, { cwd: place.cwd, signal }, (_, out, err) => resolve(out + err)),
        ),
    );
  }

  get file(): string {
    return join(this.place.store, this.id, 'messages.json');
  }

  get isSaved(): boolean {
    return existsSync(this.file);
  }

  async connect(name: string, server: Server): Promise<void> {
    const { Client } = await import('@modelcontextprotocol/sdk/client/index.js');
    const { StdioClientTransport } = await import('@modelcontextprotocol/sdk/client/stdio.js');
    const client = new Client({ name: 'stand-in', version: '1.0.0' });
    const connected = client.connect(new StdioClientTransport({ ...server, cwd: this.place.cwd }));
    // As most tools do, it goes on without a server that fails, and says nothing.
    if (
      !(await connected.then(
        () => true,
        () => false,
      ))
    )
      return;
    for (const tool of (await client.listTools()).tools)
      this.tools.set(`${name}__${tool.name}`, async (input) =>
        JSON.stringify((await client.callTool({ name: tool.name, arguments: { ...input } })).content),
      );
  }

  /** Returns each of the model's replies. */
  async take(prompt: string, listener: Listener, signal?: AbortSignal): Promise<Step[]> {
    const steps: Step[] = [];
    this.remember({ role: 'user', content: prompt });
    do {
      const step = await this.askModel(signal);
      steps.push(step);
      await listener.replied?.(step);
      for (const call of step.calls) {
        const isAllowed = (await listener.calling?.(call)) ?? true;
        const output = isAllowed ? await this.tools.get(call.name)?.(call.input, signal) : '';
        this.remember({ role: 'tool', tool_call_id: call.id, content: output ?? 'There is no such tool.' });
        await listener.called?.(call, output ?? 'There is no such tool.');
      }
    } while (steps.at(-1)!.calls.length > 0);
    return steps;
  }

  private remember(message: Message): void {
    this.history.push(message);
    save(this.file, JSON.stringify(this.history));
  }

  private async askModel(signal?: AbortSignal): Promise<Step> {
    const { cwd, skills } = this.place;
    const system = ['You are a coding agent.', ...(skills ? skillsIn(join(cwd, skills)) : [])].join('\n');
    const asked = request(`${process.env.MODEL_BASE_URL}/v1/chat/completions`, {
      method: 'POST',
      signal,
    }).end(
      JSON.stringify({
        model: this.model,
        reasoning_effort: this.effort,
        messages: [{ role: 'system', content: system }, ...this.history],
        tools: [...this.tools.keys()].map((name) => ({ type: 'function', function: { name } })),
      }),
    );
    const [response] = (await once(asked, 'response')) as [IncomingMessage];
    const body = await text(response);
    if (response.statusCode !== 200) throw new ProviderError(response.statusCode!, body);

    const { choices, usage } = JSON.parse(body) as Completion;
    const { content, tool_calls = [] } = choices[0].message;
    this.remember(choices[0].message);
    return {
      text: content ?? '',
      calls: tool_calls.map(({ id, function: used }) => ({
        id,
        name: used.name,
        input: JSON.parse(used.arguments) as object,
      })),
      input: usage.prompt_tokens,
      output: usage.completion_tokens,
    };
  }
}

export const total = (steps: Step[], count: 'input' | 'output'): number =>
  steps.reduce((sum, step) => sum + step[count], 0);

/** Keeps the process alive after its work is done. */
export const linger = (): void => void setInterval(() => undefined, 60_000);
