import { spawnSync } from 'node:child_process';

export interface SystemUser {
  name: string;
  uid: number;
  gid: number;
  home: string;
}

export const isRoot = (): boolean => process.getuid?.() === 0;

export function lookUpUser(name: string): SystemUser | undefined {
  const isLinux = process.platform === 'linux';
  const [command, ...args] = isLinux ? ['/usr/bin/getent', 'passwd', '--', name] : ['/usr/bin/id', '-P', name];
  const fields = spawnSync(command, args, { encoding: 'utf8' }).stdout?.trim().split(':') ?? [];
  return fields.length < 7
    ? undefined
    : { name: fields[0]!, uid: Number(fields[2]), gid: Number(fields[3]), home: fields.at(-2)! };
}
