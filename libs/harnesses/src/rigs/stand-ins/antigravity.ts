import { appendFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parseArgs } from 'node:util';
import { Agent, inHome, MODELS, readIfThere, save } from './agent.js';

const value = { type: 'string' } as const;
const options = {
  print: { ...value, short: 'p' },
  'dangerously-skip-permissions': { type: 'boolean' },
  model: value,
  'print-timeout': value,
  'log-file': value,
  conversation: value,
  'add-dir': value,
} as const;

/** Whatever goes wrong after its command line is read, it exits with 0. */
export async function antigravity(args: string[]): Promise<void> {
  if (args[0] === 'models') return console.log(MODELS.map((id) => `${id}\tThe ${id} one`).join('\n'));
  const { values } = parseArgs({ args, options });
  if (!values.print) throw new Error('There is no terminal.');
  const log = (line: string): void =>
    appendFileSync(values['log-file'] ?? '/dev/null', `I0102 printmode.go:1] ${line}\n`);

  const data = inHome('.gemini/antigravity-cli');
  const place = { cwd: values['add-dir'] ?? data, store: join(data, 'brain'), skills: '.agents/skills' };
  const named = new Agent(place, values.conversation);
  const agent = named.isSaved ? named : new Agent(place);
  agent.model = values.model ?? agent.model;
  log(`CLI app data directory: ${data}`);
  if (!MODELS.includes(agent.model)) return;
  log(`Print mode: conversation=${agent.id}, sending message`);
  // The real one gives up after five minutes, which no test waits for.
  if (!values['print-timeout']) return log('Print mode: timed out after 1500 polls');

  const transcript = join(dirname(agent.file), '.system_generated/logs/transcript.jsonl');
  const note = (entry: object): void => save(transcript, `${readIfThere(transcript)}${JSON.stringify(entry)}\n`);
  // Some versions succeed and print nothing. This one does so when it resumes, so that both ways are met.
  const isSilent = agent.isSaved;
  note({ type: 'USER_INPUT', content: values.print });
  await agent
    .take(values.print, {
      replied({ text }) {
        if (text) note({ type: 'PLANNER_RESPONSE', source: 'MODEL', status: 'DONE', content: text });
        if (text && !isSilent) console.log(text);
      },
      calling: () => Promise.resolve(Boolean(values['dangerously-skip-permissions'])),
    })
    .catch((error: Error) => log(`agent executor error: ${error.message}`));
}
