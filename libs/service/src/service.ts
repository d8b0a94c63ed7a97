import 'reflect-metadata';
import type { INestApplicationContext, Provider, Type } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import {
  Bus,
  BusServer,
  BusSettings,
  EventStream,
  KeepErrors,
  managerOf,
  removeUndeclaredConsumers,
  type BusServerOptions,
} from '@retinue/bus';
import {
  causedBy,
  duration,
  EVENT_HANDLERS,
  isRecord,
  needs,
  Optional,
  schemaOf,
  text,
  type MessageClass,
  type ServiceName,
} from '@retinue/contracts';
import { PeriodicWork } from '@retinue/flow';
import { readSettings, type Environment } from '@retinue/observability';
import { Keyring } from '@retinue/secrets';
import { IdempotencyKeys, outageBehind, slownessBehind, Store, StoreSettings, type StoreOptions } from '@retinue/store';
import { isUUID } from 'class-validator';
import { measureDelivery } from './delivery-metrics.js';
import { handoverControllersOf } from './handover.controller.js';
import { Jobs, JobsSettings } from './jobs.js';
import { nestLogger } from './nest-logger.js';
import type { Service } from './process.js';
import { answerOnce } from './stored-replies.js';
import { Sweep } from './sweep.js';

export interface ServiceDefinition {
  name: ServiceName;
  /**
   * The root module. `Bus`, `Store`, `Sweep` and `PeriodicWork` are provided to it and to all that it imports, and so is
   * the `Keyring` if the list of services says that it needs the secret keys.
   */
  module: Type;
  entities: (new () => object)[];
  migrations: StoreOptions['migrations'];
  /** Read from the environment, and provided under its class. */
  settings?: MessageClass;
  /** Provides `Jobs`. A service without this needs no Redis for them. */
  hasJobs?: boolean;
  /** The time between two passes of its `Sweep`, unless the operator sets another. */
  sweepEveryMs?: number;
  /** What it needs to be ready, besides NATS and Postgres. */
  waitingFor?: (app: INestApplicationContext) => string[];
}

const SWEEP_EVERY_MS = 60_000;

class SweepSettings {
  @Optional(duration({ min: 100, max: 3_600_000 })) sweep_interval?: number;
}

class KeyringSettings {
  @Optional(text()) secret_keys?: string;
  @Optional(text()) secret_keys_file?: string;
}

export function keyringFrom(env: Environment): Keyring {
  const { secret_keys, secret_keys_file: file } = readSettings(KeyringSettings, env);
  if (!secret_keys === !file) throw new Error('Set one of RETINUE_SECRET_KEYS and RETINUE_SECRET_KEYS_FILE.');
  return new Keyring(secret_keys ?? { file: file! });
}

function optionalProviders({ settings }: ServiceDefinition, env: Environment, keyring?: Keyring): Provider[] {
  const providers: Provider[] = [];
  if (settings) providers.push({ provide: settings, useValue: readSettings(settings, env) });
  if (keyring) providers.push({ provide: Keyring, useValue: keyring });
  return providers;
}

const recordRefusal =
  (store: Store): BusServerOptions['onRefused'] =>
  async (operation, input, actor, { code }) => {
    if (actor.kind !== 'member' && actor.kind !== 'run') return;
    const agent_id = isRecord(input) && isUUID(input.agent_id) ? String(input.agent_id) : null;
    await store.record('request.refused', causedBy(actor), { operation: operation.name, code, agent_id });
  };

/** A Nest application on the bus, with a Postgres schema of its own. */
export function defineService(definition: ServiceDefinition): Service {
  const { name, module, entities, migrations } = definition;
  return {
    name,
    async start(env, log) {
      const keyring = needs(name, 'secret-keys') ? keyringFrom(env) : undefined;
      const providers = optionalProviders(definition, env, keyring);
      const storeSettings = readSettings(StoreSettings, env);
      const { sweep_interval } = readSettings(SweepSettings, env);
      const jobs = definition.hasJobs ? await Jobs.open(name, readSettings(JobsSettings, env), log) : undefined;
      const bus = await Bus.connect(name, readSettings(BusSettings, env), log);
      const events = new EventStream(bus);
      const schema = schemaOf(name);
      const store = await Store.open(storeSettings, {
        schema,
        entities,
        migrations,
        env,
        log,
        publish: (event) => events.publish(event),
        send: (command, input) => bus.command(command, input),
        ask: (read, input) => bus.ask(read, input),
      });
      await store.exclusively('streams', () => events.declare());
      measureDelivery(name, store, bus);
      const periodic = new PeriodicWork((err, work) => log.warn({ err, work }, 'periodic work failed'));
      periodic.every(1_000, 'relay leftover events', () => store.outbox.relayLeftovers());
      periodic.every(500, 'send leftover commands', () => store.commands.relayLeftovers());
      const sweep = new Sweep(sweep_interval ?? definition.sweepEveryMs ?? SWEEP_EVERY_MS, log);
      const keys = new IdempotencyKeys(store, log, keyring);
      sweep.add('forget old idempotency keys', () => keys.forgetOld());
      sweep.add('remove undeclared consumers', async () =>
        removeUndeclaredConsumers(await managerOf(bus), EVENT_HANDLERS),
      );

      providers.push(
        { provide: Bus, useValue: bus },
        { provide: Store, useValue: store },
        { provide: PeriodicWork, useValue: periodic },
        { provide: Sweep, useValue: sweep },
      );
      if (jobs) providers.push({ provide: Jobs, useValue: jobs });
      const strategy = new BusServer({
        service: name,
        bus,
        events,
        isOutage: async (error) => (await outageBehind(store, error)) !== undefined,
        explain: async (error) => (await outageBehind(store, error)) ?? slownessBehind(error),
        onRefused: recordRefusal(store),
        once: answerOnce(keys, bus),
      });
      const app = await NestFactory.createMicroservice(
        { module, controllers: handoverControllersOf(name), providers, exports: providers, global: true },
        { strategy, logger: nestLogger(log), abortOnError: false },
      );
      app.useGlobalFilters(new KeepErrors());
      await app.listen();
      jobs?.start(sweep);
      sweep.start();

      return {
        waitingFor: async () => [
          ...(bus.isConnected ? [] : ['NATS']),
          ...((await store.isUp()) ? [] : ['Postgres']),
          ...(definition.waitingFor?.(app) ?? []),
        ],
        async stop() {
          await Promise.all([periodic.stop(), sweep.stop(), jobs?.stopWorking()]);
          await app.close();
          await jobs?.close();
          await store.close();
          await bus.close();
        },
      };
    },
  };
}
