/** Real servers, and services that a test defines itself and runs in its own process. */
import { chmodSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Controller, Inject, Module } from '@nestjs/common';
import { Answers, Bus, OnEvent } from '@retinue/bus';
import { EVENT_HANDLERS, INTERNAL_CALLS, OPERATIONS } from '@retinue/contracts';
import { LocalServers } from '@retinue/local-servers';
import { createLogger } from '@retinue/observability';
import { defineService, Jobs, Sweep } from '@retinue/service';
import { Store } from '@retinue/store';
import { copyBlankDatabase } from '@retinue/testing/blank-database';

// A test's service borrows a real one's name, and has only what the test declares for it.
for (const declared of [OPERATIONS, INTERNAL_CALLS, EVENT_HANDLERS]) declared.length = 0;

const log = createLogger({ log_level: process.env.SHOW_LOGS ? 'info' : 'silent' });

/**
 * Makes a service from pairs of a declaration and the function that does its work.
 * `setUp` is given its providers as it boots, and so is whoever starts it.
 */
export function serviceOf(name, methods, { setUp = () => undefined, ...definition } = {}) {
  let provided;

  @Controller()
  class Everything {
    constructor(@Inject(Store) store, @Inject(Bus) bus, @Inject(Sweep) sweep) {
      provided = { store, bus, sweep };
    }

    onModuleInit() {
      provided.jobs = this.jobs;
      setUp(provided);
    }
  }
  if (definition.hasJobs) Inject(Jobs)(Everything.prototype, 'jobs');
  for (const [declared, work] of methods) {
    const { prototype } = Everything;
    prototype[declared.name] = async (input) => work(input);
    const decorator = declared.events ? OnEvent(declared) : Answers(declared);
    decorator(prototype, declared.name, Object.getOwnPropertyDescriptor(prototype, declared.name));
  }

  @Module({ controllers: [Everything] })
  class Root {}

  const service = defineService({ name, module: Root, entities: [], migrations: [], ...definition });
  return async (env) => ({ ...(await service.start(env, log)), ...provided });
}

export class Servers {
  running = new Set();

  static async start() {
    const directory = mkdtempSync(join(tmpdir(), 'retinue-'));
    chmodSync(directory, 0o755);
    await copyBlankDatabase(join(directory, 'servers'));
    const local = await LocalServers.start(join(directory, 'servers'), {}, console.error);
    const { RETINUE_NATS_URL: nats_url, RETINUE_NATS_CREDENTIALS: nats_credentials } = local.env;
    const bus = await Bus.connect('test', { nats_url, nats_credentials }, log);
    return Object.assign(new Servers(), { directory, local, bus, manager: await bus.connection.jetstreamManager() });
  }

  async run(service, env = {}) {
    const started = await service({ ...this.local.env, ...env });
    const running = { ...started, stop: () => this.running.delete(running) && started.stop() };
    this.running.add(running);
    return running;
  }

  stopServices() {
    return Promise.all([...this.running].map(({ stop }) => stop()));
  }

  async stop() {
    await this.stopServices();
    await this.bus.close();
    await this.local.stop();
    rmSync(this.directory, { recursive: true, force: true });
  }
}
