import { randomUUID } from 'node:crypto';
import { allPages } from '@retinue/client';
import {
  downlinkSubject,
  GUARANTEES,
  LINK_PROTOCOL,
  uplinkSubject,
  VERSION,
  type Dispatch,
  type MachineSandbox,
  type MachineStatus,
  type Model,
  type Question,
  type Runtime,
} from '@retinue/contracts';
import { until } from '@retinue/flow';
import type { StackClient } from './stack-client.js';

export interface SimulatedMachine {
  /** By tool. */
  runtimes: Record<string, Runtime>;
  /** What it has been sent. It runs none of it. */
  dispatches: Dispatch[];
  /** What it has been asked. It answers only with its models. */
  questions: Question[];
  /** At first it reports no sandbox. This reports one that holds everything, apart from the changes given. */
  reportSandbox(changes?: Partial<MachineSandbox>): Promise<Runtime[]>;
}

const FULL_SANDBOX: MachineSandbox = {
  guarantees: [...GUARANTEES],
  network: 'internet',
  transparent_network: true,
  paths: [],
  hosts: [],
  pushes: [],
  visible_credentials: [],
  memory_mb: 8_192,
  max_processes: 4_096,
};

/** Speaks the daemon's protocol for tools that need not be installed, each with the models it should list. */
export async function simulateMachine(
  stack: StackClient,
  tools: Record<string, Model[]>,
  owner = stack.owner,
  max_concurrent_tasks = 20,
): Promise<SimulatedMachine> {
  const { id } = await owner.api.enrolMachine({ daemon_id: randomUUID(), name: 'simulated' });
  const nats = await stack.nats();
  const dispatches: Dispatch[] = [];
  const questions: Question[] = [];
  nats.subscribe(downlinkSubject(id, 'run'), { callback: (_, message) => void dispatches.push(message.json()) });
  nats.subscribe(downlinkSubject(id, 'question'), {
    callback(_, message) {
      const question = message.json<Question>();
      questions.push(question);
      const text = JSON.stringify(
        question.about === 'models' ? { models: tools[question.provider] } : { error: 'it is simulated.' },
      );
      nats.publish(uplinkSubject(id, `answer.${question.id}`), JSON.stringify({ text, last: true }));
    },
  });
  const status: MachineStatus = {
    protocol: LINK_PROTOCOL,
    version: VERSION,
    boot_id: randomUUID(),
    connection: 'simulated',
    sent_at: 1,
    heartbeat_ms: 3_600_000,
    accepting: true,
    device_info: 'simulated',
    max_concurrent_tasks,
    tools: Object.keys(tools).map((provider) => ({ provider, host: 'simulated', metadata: { isolation: 'none' } })),
    held: [],
  };
  const report = (sandbox?: MachineSandbox): Promise<Runtime[]> => {
    if (sandbox) for (const tool of status.tools) tool.metadata = { isolation: 'bubblewrap', sandbox };
    status.sent_at += 1;
    nats.publish(uplinkSubject(id, 'status'), JSON.stringify(status));
    return until('the simulated runtimes', async () => {
      const own = (await allPages(owner.api.listRuntimes)).filter(({ machine_id }) => machine_id === id);
      return own.length > 0 && JSON.stringify(own[0]!.metadata.sandbox) === JSON.stringify(sandbox) && own;
    });
  };
  return {
    dispatches,
    questions,
    runtimes: Object.fromEntries((await report()).map((runtime) => [runtime.provider, runtime])),
    reportSandbox: (changes) => report({ ...FULL_SANDBOX, ...changes }),
  };
}
