import { PROCESS_NAMES, type ProcessName } from '@retinue/testing';
import { Redis } from 'ioredis';
import type { System } from './system.js';

export interface Fault {
  name: string;
  /** Returns what ends it. */
  strike(system: System): Promise<() => unknown>;
  /** The machine that must be at work when it strikes. Any, by default. */
  machine?: number;
}

export const killReplicas = (service: ProcessName, ...replicas: number[]): Fault => ({
  name: `kill ${replicas.map((index) => `${service}-${index + 1}`).join(' and ')}`,
  async strike({ services }) {
    const members = replicas.map((index) => services[service][index]!);
    await Promise.all(members.map((member) => member.kill()));
    return () => Promise.all(members.map((member) => member.start()));
  },
});

/** With two down, messages still pass, but no event can be stored. */
export const killNats = (...nodes: number[]): Fault => ({
  name: `kill ${nodes.map((index) => `nats-${index + 1}`).join(' and ')}`,
  async strike({ nats }) {
    await Promise.all(nodes.map((index) => nats[index]!.kill()));
    return () => Promise.all(nodes.map((index) => nats[index]!.start()));
  },
});

/** SIGINT is Postgres's own fast shutdown. */
export const stopServer = (server: 'postgres' | 'redis', signal: 'SIGKILL' | 'SIGINT'): Fault => ({
  name: `${signal === 'SIGKILL' ? 'kill' : 'restart'} ${server}`,
  async strike({ servers }) {
    await servers.servers[server].stop(signal);
    return () => servers.launch(server);
  },
});

export const emptyRedis: Fault = {
  name: 'empty redis',
  async strike({ servers }) {
    const redis = new Redis(servers.env.RETINUE_REDIS_URL!);
    await redis.flushall();
    return () => redis.flushall().finally(() => redis.disconnect());
  },
};

function onMachine(
  what: string,
  strike: (machine: System['machines'][number]) => ReturnType<Fault['strike']> | (() => void),
) {
  return (machine: number): Fault => ({
    name: `${what} machine-${machine + 1}`,
    machine,
    strike: async ({ machines }) => strike(machines[machine]!),
  });
}

export const killDaemon = onMachine('kill', async ({ daemon }) => {
  await daemon.kill();
  return () => daemon.start();
});

export const freezeDaemon = onMachine('freeze', ({ daemon }) => {
  daemon.signal('SIGSTOP');
  return () => daemon.signal('SIGCONT');
});

export const cutLink = onMachine('cut the link of', ({ link }) => {
  link.cut();
  return () => link.restore();
});

export const loseUplink = onMachine('lose all that comes from', ({ link }) => {
  link.lose('up');
  return () => link.restore();
});

export const loseDownlink = onMachine('lose all that goes to', ({ link }) => {
  link.lose('down');
  return () => link.restore();
});

/** In each group, one fault at a time makes sense. Faults of different groups can strike together. */
export const FAULT_GROUPS: Fault[][] = [
  ...PROCESS_NAMES.map((service) => [
    killReplicas(service, 0),
    ...(['run-scheduler', 'notifier', 'audit'].includes(service)
      ? [killReplicas(service, 1), killReplicas(service, 0, 1)]
      : []),
  ]),
  [killNats(0), killNats(1), killNats(2), killNats(0, 1), killNats(0, 1, 2)],
  [stopServer('postgres', 'SIGINT'), stopServer('postgres', 'SIGKILL')],
  [emptyRedis, stopServer('redis', 'SIGKILL')],
  ...[0, 1, 2].map((machine) =>
    [killDaemon, freezeDaemon, cutLink, loseUplink, loseDownlink].map((fault) => fault(machine)),
  ),
];
