import { allPages } from '@retinue/client';
import { programPath, type ShellOrder } from '@retinue/home';
import type { Command } from 'commander';
import { daemonEnvironment, obtainIsolation } from '../daemon-control.js';
import { onAgent } from '../references.js';
import type { Session } from '../session.js';

async function orderFor(session: Session, ref: string, command: string[]): Promise<ShellOrder> {
  const { api, agent_id } = await onAgent(session, ref);
  const [agent, workspace, me, runtimes] = await Promise.all([
    api.getAgent({ agent_id }),
    api.getWorkspace(),
    api.getMe(),
    allPages(api.listRuntimes),
  ]);
  const machineId = session.profile.enrolment()?.machine_id;
  const owner = runtimes.find(
    ({ machine_id, runtime_mode }) => machine_id === machineId && runtime_mode === 'local',
  )?.owner_id;
  const isRestricted = [agent.network, workspace.network].includes('restricted');
  return {
    agent_id,
    agent_name: agent.name,
    sandbox: { network: isRestricted ? 'restricted' : 'internet', allowed_hosts: agent.allowed_hosts },
    machine_owners: { agent: agent.owner_id === owner, run: me.id === owner },
    command,
  };
}

export function agentShellCommand(agent: Command, session: Session): void {
  agent
    .command('shell <agent> [command...]')
    .description(
      "open an agent's sandbox on this machine, with no variables, credentials or run token; put a command after --",
    )
    .action(async (ref: string, command: string[]) => {
      const order = await orderFor(session, ref, command);
      const env = daemonEnvironment(session);
      await obtainIsolation(env);
      const { execa } = await import('execa');
      // Ctrl-C reaches the sandbox's own process too, which cleans up before it ends.
      process.on('SIGINT', () => undefined);
      const { exitCode = 1 } = await execa(
        process.execPath,
        [programPath('runtime-daemon'), '--shell', JSON.stringify(order)],
        {
          env,
          extendEnv: false,
          stdio: 'inherit',
          reject: false,
        },
      );
      process.exitCode = exitCode;
    });
}
