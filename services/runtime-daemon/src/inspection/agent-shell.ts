import { existsSync } from 'node:fs';
import { constants } from 'node:os';
import type { ShellOrder } from '@retinue/home';
import type { Machine } from '../machine/machine.js';
import { withOneOff } from '../sessions/one-off.js';
import { shellQuoted } from '../system/shell.js';

const SCRIPT = '/usr/bin/script';

/** The person's terminal never enters the sandbox. `script` makes one in there, which the daemon's pipes lead to. */
function onOwnTerminal(command: string[]): string[] {
  const { rows, columns } = process.stdout;
  const sized = `/bin/stty rows ${rows} cols ${columns}; exec ${command.map(shellQuoted).join(' ')}`;
  return process.platform === 'darwin'
    ? [SCRIPT, '-q', '/dev/null', '/bin/sh', '-c', sized]
    : [SCRIPT, '--quiet', '--return', '--command', sized, '/dev/null'];
}

/** Runs a shell or a command in the sandbox that an agent's runs get, and returns its exit code. */
export async function agentShell(machine: Machine, { command: given, ...agent }: ShellOrder): Promise<number> {
  const { sandbox } = machine;
  if (sandbox.problem) throw new Error(sandbox.problem);
  const { stdin, stdout, stderr } = process;
  const isTerminal = stdin.isTTY && stdout.isTTY && existsSync(SCRIPT);
  const command = given.length > 0 ? given : [existsSync('/bin/bash') ? '/bin/bash' : '/bin/sh'];
  const notice = (text: string): void => void stderr.write(`${text}${isTerminal ? '\r' : ''}\n`);
  if (sandbox.isolation === 'none') notice('This daemon has --isolation none, so there is no sandbox.');

  const order = { tool: await machine.noTool(), variables: {}, policy: sandbox.policyFor(agent), serving: { notice } };
  return withOneOff(sandbox, order, async ({ start, sandbox: box }) => {
    const child = await start(
      isTerminal ? onOwnTerminal(command) : command,
      { stdout: () => undefined, stderr: (chunk) => (stderr.write(chunk), box.explain(chunk.toString())) },
      isTerminal ? { TERM: process.env.TERM ?? 'xterm', SHELL: '/bin/sh' } : {},
    );
    const end = (): void => void child.stop(sandbox.settings.daemon_stop_grace);
    for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, end);
    child.output.pipe(stdout.on('error', end), { end: false });
    if (isTerminal) stdin.setRawMode(true);
    stdin.pipe(child.input.on('error', () => undefined));

    const { code, signal } = await child.exited;
    await child.stop(0);
    if (child.breach) notice(child.breach.message);
    return code ?? 128 + (constants.signals[signal as NodeJS.Signals] ?? 0);
  }).finally(() => isTerminal && stdin.setRawMode(false));
}
