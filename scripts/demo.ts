/** A whole run on a throw-away system: the real Claude Code, with a scripted model in place of an account. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { allPages } from '@retinue/client';
import { ScriptedModel, Stack } from '@retinue/testing';

const FILE = 'review.md';
const REVIEW =
  '# Review\n\n- The icon button in the toolbar has no accessible name.\n- Nothing else blocks the merge.\n';

console.log('This demo runs the real Claude Code CLI. Its model is scripted, so it needs no account or key.');
console.log('Starting a throw-away Retinue…');

const model = await ScriptedModel.start();
model.script([
  { call: 'Write', input: { file_path: FILE, content: REVIEW } },
  { say: `I found one accessibility problem, and wrote it up in ${FILE}.` },
]);
const stack = await Stack.start();
process.on('SIGINT', () => void stack.stop().finally(() => process.exit(130)));

try {
  const daemon = await stack.startDaemon({ model });
  const retinue = async (...args: string[]): Promise<void> => {
    console.log(`\n$ retinue ${args.map((arg) => (arg.includes(' ') ? `"${arg}"` : arg)).join(' ')}`);
    const { exitCode } = await daemon.cli(args, { stdio: 'inherit' });
    if (exitCode !== 0) throw new Error(`That command exited with code ${exitCode}.`);
  };
  const instructions = 'You review frontend pull requests for correctness and accessibility.';

  await retinue('runtime', 'list');
  await retinue(
    'agent',
    'create',
    '--name',
    'Frontend Reviewer',
    '--runtime-id',
    'claude',
    '--instructions',
    instructions,
    '--output',
    'table',
  );
  await retinue(
    'agent',
    'run',
    'Frontend Reviewer',
    '--prompt',
    `Review the toolbar and write your findings to ${FILE}.`,
    '--follow',
  );

  const [task] = await allPages(stack.owner.api.listTasks);
  console.log(`\nThe agent wrote ${FILE}:\n\n${readFileSync(join(task!.work_dir!, FILE), 'utf8')}`);
} finally {
  await Promise.all([stack.stop(), model.stop()]);
}
console.log('Done. The system has been stopped and removed. "npm start" runs one that stays.');
process.exit(0);
