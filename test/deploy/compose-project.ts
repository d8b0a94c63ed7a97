/** Starts the services of docker-compose.yml, as Compose itself resolves them. */
import { cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { Container, directoryOf, runContainer, type ContainerSpec, type Mount } from './container.js';
import { addHost, type Host } from './network.js';
import { tool } from './tools.js';

interface Service {
  image: string;
  profiles?: string[];
  entrypoint: string[] | null;
  command: string[] | null;
  environment?: Record<string, string>;
  user?: string;
  networks?: Record<string, unknown>;
  volumes?: { source: string; target: string; read_only?: boolean }[];
  tmpfs?: string[];
  devices?: { source: string }[];
  security_opt?: string[];
  healthcheck?: { test: string[] };
  depends_on?: Record<string, unknown>;
}

export class ComposeProject {
  services!: Record<string, Service>;
  readonly containers = new Map<string, Container>();
  private readonly directory = directoryOf();
  private readonly started = new Map<string, Promise<unknown>>();
  private readonly volumes: Record<string, string> = {};
  private readonly hosts: Record<string, Host> = {};

  constructor() {
    cpSync('docker-compose.yml', join(this.directory, 'docker-compose.yml'));
    mkdirSync(join(this.directory, 'deploy'));
  }

  write(file: string, text: string): void {
    writeFileSync(join(this.directory, file), text);
  }

  async configure(env: Record<string, string> = {}): Promise<void> {
    const args = ['--profile', '*', 'config', '--format', 'json'];
    const { stdout, stderr } = await execa(tool('docker-compose'), args, {
      cwd: this.directory,
      env,
      extendEnv: false,
    });
    if (stderr) throw new Error(stderr);
    this.services = (JSON.parse(stdout) as Pick<this, 'services'>).services;
  }

  hostOf(name: string): Host {
    return (this.hosts[name] ??= addHost());
  }

  volume(name: string): string {
    return (this.volumes[name] ??= directoryOf());
  }

  async up(profile?: string): Promise<void> {
    const wanted = Object.entries(this.services).filter(([, { profiles }]) => !profiles || profiles.includes(profile!));
    await Promise.all(wanted.map(([name]) => this.start(name)));
  }

  run(name: string, command: string[], mounts: Mount[] = []): Promise<string> {
    const spec = this.specOf(name);
    return runContainer({ ...spec, command, mounts: [...spec.mounts!, ...mounts] });
  }

  forgetVolumes(): void {
    for (const name of Object.keys(this.volumes)) delete this.volumes[name];
  }

  /** Keeps the volumes. Returns each service's exit code. */
  async down(): Promise<Record<string, number | undefined>> {
    const codes: Record<string, number | undefined> = {};
    for (const [name, container] of [...this.containers].toReversed()) codes[name] = await container.stop();
    this.containers.clear();
    this.started.clear();
    return codes;
  }

  start(name: string): Promise<unknown> {
    const launch = async (): Promise<unknown> => {
      const { depends_on = {}, healthcheck } = this.services[name]!;
      await Promise.all(Object.keys(depends_on).map((other) => this.start(other)));
      if (!healthcheck) return runContainer(this.specOf(name));
      const container = new Container(this.specOf(name));
      this.containers.set(name, container);
      const [form, ...test] = healthcheck.test;
      return container.passes(() =>
        container.exec(...(form === 'CMD' ? test : ['sh', '-c', ...test])).then(() => true),
      );
    };
    if (!this.started.has(name)) this.started.set(name, launch());
    return this.started.get(name)!;
  }

  private specOf(name: string): ContainerSpec {
    const { networks = {}, volumes = [], tmpfs = [], ...service } = this.services[name]!;
    const neighbours = Object.keys(this.services).filter((other) =>
      Object.keys(this.services[other]!.networks ?? {}).some((network) => network in networks),
    );
    return {
      name,
      image: service.image,
      host: this.hostOf(name),
      names: neighbours.map((other) => [other, this.hostOf(other).address]),
      entrypoint: service.entrypoint ?? undefined,
      command: service.command ?? undefined,
      env: service.environment,
      user: service.user,
      mounts: [
        ...volumes.map(({ source, target, read_only }) => ({
          source: this.volume(source),
          target,
          readOnly: read_only,
        })),
        ...tmpfs.map((entry) => ({ source: directoryOf(), target: entry.split(':')[0]! })),
      ],
      devices: service.devices?.map(({ source }) => source),
      unmaskedProc: service.security_opt?.includes('systempaths=unconfined'),
    };
  }
}
