import { hasCode, NetworkError } from '@retinue/client';
import type { GuaranteeTest, MachineCheck } from '@retinue/home';
import type { Command } from 'commander';
import { askDaemonProgram, daemonEnvironment, daemonStatus } from '../daemon-control.js';
import { printable } from '../output.js';
import type { Session } from '../session.js';

type Finding = [subject: string, ok: boolean, detail: string];

async function checkServer(session: Session): Promise<Finding[]> {
  const reachable: Finding = ['server', true, session.serverUrl];
  try {
    const { email } = await session.clientWith(session.token).getMe();
    const workspace = await session.api.getWorkspace().then(
      ({ name, role }): Finding => ['workspace', true, `${name}, as ${role}`],
      (error: Error): Finding => [
        'workspace',
        false,
        hasCode(error, 'workspace_not_found', 'invalid_input')
          ? 'None of yours is chosen. Run "retinue workspace list", then "retinue workspace switch".'
          : error.message,
      ],
    );
    return [reachable, ['sign-in', true, email], workspace];
  } catch (error) {
    if (hasCode(error, 'unauthenticated'))
      return [reachable, ['sign-in', false, 'Not signed in. Run "retinue login".']];
    const advice =
      error instanceof NetworkError ? '. Start one with "retinue up", or name yours with --server-url.' : '';
    return [['server', false, (error as Error).message + advice]];
  }
}

/** A running daemon knows best, as its settings and PATH may differ from this shell's. */
async function checkMachine(session: Session): Promise<Finding[]> {
  const status = await daemonStatus(session.profile);
  const { isolation, isolation_problem, tools, advice } = status ?? (await lookAround(session));
  const findings: Finding[] = [
    status
      ? [
          'daemon',
          status.connected,
          status.connected
            ? `running (pid ${status.pid})`
            : `It cannot reach ${status.server_url}. See "retinue daemon logs".`,
        ]
      : ['daemon', false, 'Not running. To run agents on this machine: "retinue daemon start".'],
    ...(status?.paused ? [['room', false, `The daemon takes no new work. ${status.paused}`] as Finding] : []),
    ['isolation', !isolation_problem, isolation_problem ?? isolation],
    ...tools.map(({ label, version = '', path, problem }): Finding => [
      'tool',
      !problem,
      problem ?? `${label} ${version} at ${path}`,
    ]),
  ];
  return advice ? [...findings, ['tool', false, advice]] : findings;
}

const lookAround = async (session: Session): Promise<MachineCheck> =>
  JSON.parse(await askDaemonProgram('--check', daemonEnvironment(session))) as MachineCheck;

async function checkSandbox(session: Session): Promise<Finding[]> {
  const tests = JSON.parse(await askDaemonProgram('--test-sandbox', daemonEnvironment(session))) as GuaranteeTest[];
  return tests.map(({ guarantee, holds, detail }) => [guarantee, holds, detail]);
}

export function doctorCommand(program: Command, session: Session): void {
  program
    .command('doctor')
    .description(
      'check the server, your sign-in, the daemon, tools and each guarantee of the sandbox, and say how to mend each',
    )
    .action(async () => {
      const findings = (await Promise.all([checkServer(session), checkMachine(session), checkSandbox(session)])).flat();
      for (const [subject, ok, detail] of findings)
        console.log(`${ok ? 'ok  ' : 'FAIL'}  ${subject.padEnd(10)}  ${printable(detail)}`);
      if (findings.some(([, ok]) => !ok)) process.exitCode = 1;
    });
}
