import { createHash } from 'node:crypto';
import { existsSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { parseArgs } from 'node:util';
import { Agent, inHome, linger, MODELS, readIfThere, total, type Call, type Server } from './agent.js';

const [flag, value] = [{ type: 'boolean' }, { type: 'string' }] as const;
const options = {
  print: { ...flag, short: 'p' },
  'output-format': value,
  yolo: flag,
  workspace: value,
  model: value,
  resume: value,
  'list-models': flag,
} as const;

function repositoryOf(directory: string): string | undefined {
  if (existsSync(join(directory, '.git'))) return directory;
  return directory === '/' ? undefined : repositoryOf(dirname(directory));
}

/** The user's servers and the project's, of which it skips in silence those that are not approved. */
function approvedServers(cwd: string): [string, Server][] {
  const root = repositoryOf(realpathSync(cwd)) ?? cwd;
  const slug = root
    .split(/[^a-z\d]+/i)
    .filter(Boolean)
    .join('-');
  const project = join(process.env.CURSOR_DATA_DIR ?? inHome('.cursor'), 'projects', slug);
  if (!existsSync(join(project, '.workspace-trusted'))) return [];
  const approvals = JSON.parse(readIfThere(join(project, 'mcp-approvals.json')) || '[]') as string[];
  const serversUnder = (directory: string) =>
    (JSON.parse(readIfThere(join(directory, '.cursor/mcp.json')) || '{}') as { mcpServers?: Record<string, Server> })
      .mcpServers;

  return Object.entries({ ...serversUnder(inHome()), ...serversUnder(root) }).filter(([name, config]) => {
    const fields = new Map(Object.entries(config));
    const server = Object.fromEntries(['type', 'command', 'args', 'env', 'cwd'].map((key) => [key, fields.get(key)]));
    const hash = createHash('sha256').update(JSON.stringify({ path: root, server }));
    return approvals.includes(`${name}-${hash.digest('hex').slice(0, 16)}`);
  });
}

export async function cursor(args: string[]): Promise<void> {
  const { values } = parseArgs({ args, options });
  if (values['list-models'])
    return console.log(
      ['Available models', '', 'small - Small  (current, default)', 'large - Large', '', 'Tip: use --model'].join('\n'),
    );
  if (!values.print || values['output-format'] !== 'stream-json') throw new Error('There is no terminal.');

  const cwd = values.workspace ?? process.cwd();
  const agent = new Agent({ cwd, store: inHome('.cursor/chats'), skills: '.cursor/skills' }, values.resume);
  if (values.resume && !agent.isSaved) throw new Error('That chat does not exist.');
  agent.model = values.model ?? agent.model;
  if (!MODELS.includes(agent.model)) throw new Error(`Cannot use this model: ${agent.model}`);
  for (const server of approvedServers(cwd)) await agent.connect(...server);

  const print = (line: object): void => console.log(`stdout: ${JSON.stringify({ ...line, session_id: agent.id })}`);
  const printCall = (subtype: string, { id, name }: Call, fields: object): void =>
    print({ type: 'tool_call', subtype, call_id: `${id}\n${subtype}`, tool_call: { [`${name}ToolCall`]: fields } });
  const prompt = await text(process.stdin);
  print({ type: 'system', subtype: 'init', model: agent.model });
  print({ type: 'user', message: { content: [{ type: 'text', text: prompt }] } });
  try {
    const steps = await agent.take(prompt, {
      replied: (step) =>
        step.text && print({ type: 'assistant', message: { content: [{ type: 'text', text: step.text }] } }),
      calling(call) {
        printCall('started', call, { args: call.input });
        return Promise.resolve(Boolean(values.yolo));
      },
      called: (call, stdout) => printCall('completed', call, { result: { success: { stdout } } }),
    });
    const usage = { inputTokens: total(steps, 'input'), outputTokens: total(steps, 'output') };
    print({
      type: 'result',
      subtype: 'success',
      is_error: false,
      result: steps.map((step) => step.text).join(''),
      usage,
    });
  } catch (error) {
    print({ type: 'result', subtype: 'error', is_error: true, error: (error as Error).message });
  }
  linger();
}
