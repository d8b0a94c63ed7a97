import { parseArgs } from 'node:util';
import { Agent, inHome, MODELS, ProviderError, type Step } from './agent.js';

const value = { type: 'string' } as const;
const options = {
  format: value,
  'dangerously-skip-permissions': { type: 'boolean' },
  dir: value,
  model: value,
  session: value,
} as const;

/** Prints no final event, and exits with 0 after an error. */
export async function deveco(args: string[]): Promise<void> {
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  const [command, prompt] = positionals;
  if (command === 'models') return console.log(MODELS.map((model) => `scripted/${model}`).join('\n'));
  if (command !== 'run' || values.format !== 'json' || !prompt || prompt !== args.at(-1))
    throw new Error('Usage: run --format json [options] PROMPT');

  // It believes PWD over the directory that it is in.
  const agent = new Agent(
    { cwd: process.env.PWD!, store: inHome('.local/share/deveco'), skills: '.deveco/skills' },
    values.session,
  );
  if (values.session && !agent.isSaved) throw new Error('Session not found');
  const print = (type: string, fields: object): void =>
    console.log(JSON.stringify({ type, sessionID: agent.id, ...fields }));

  let step: Step;
  const finishStep = (reason: string): void =>
    print('step_finish', {
      part: {
        reason,
        cost: 0,
        tokens: { input: step.input, output: step.output, reasoning: 0, cache: { read: 0, write: 0 } },
      },
    });
  try {
    agent.model = MODELS.find((model) => `scripted/${model}` === (values.model ?? 'scripted/small')) ?? '';
    if (!agent.model) throw new Error(`Model not found: ${values.model}`);
    await agent.take(prompt, {
      replied(reply) {
        step = reply;
        print('step_start', { part: {} });
        if (step.text) print('text', { part: { text: step.text } });
        if (step.calls.length === 0) finishStep('stop');
      },
      calling: () => Promise.resolve(Boolean(values['dangerously-skip-permissions'])),
      called(call, output) {
        print('tool_use', {
          part: { tool: call.name, callID: call.id, state: { status: 'completed', input: call.input, output } },
        });
        if (call === step.calls.at(-1)) finishStep('tool-calls');
      },
    });
  } catch (error) {
    const { message, status } = error as ProviderError;
    print('error', {
      error: {
        name: error instanceof ProviderError ? 'APIError' : 'UnknownError',
        data: { message, statusCode: status },
      },
    });
  }
}
