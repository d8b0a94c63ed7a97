import 'reflect-metadata';
import type { INestApplicationContext, Provider, Type } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { Bus, BusServer, BusSettings, EventStream, KeepErrors, type BusServerOptions } from '@retinue/bus';
import { causedBy, isRecord, Optional, schemaOf, text, type MessageClass, type ServiceName } from '@retinue/contracts';
import { PeriodicWork } from '@retinue/flow';
import { readSettings, type Environment } from '@retinue/observability';
import { Keyring } from '@retinue/secrets';
import { forgetOldKeys, Store, StoreSettings, type Migration } from '@retinue/store';
import { isUUID } from 'class-validator';
import { measureDelivery } from './delivery-metrics.js';
import { nestLogger } from './nest-logger.js';
import type { Service } from './process.js';

export interface ServiceDefinition {
  name: ServiceName;
  /** Imports what Nest needs; `Bus`, `Store` and `PeriodicWork` are provided to it. */
  module: Type;
  entities: (new () => object)[];
  migrations: Migration[];
  /** Read from the environment, and provided under its class. */
  settings?: MessageClass;
  /** Provides the `Keyring`. A service without this is never given the keys. */
  holdsSecrets?: boolean;
  /** What it needs to be ready, besides NATS and Postgres. */
  waitingFor?: (app: INestApplicationContext) => string[];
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

function optionalProviders({ settings, holdsSecrets }: ServiceDefinition, env: Environment): Provider[] {
  const providers: Provider[] = [];
  if (settings) providers.push({ provide: settings, useValue: readSettings(settings, env) });
  if (holdsSecrets) providers.push({ provide: Keyring, useValue: keyringFrom(env) });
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
      const providers = optionalProviders(definition, env);
      const storeSettings = readSettings(StoreSettings, env);
      const bus = await Bus.connect(name, readSettings(BusSettings, env), log);
      const events = new EventStream(bus);
      const schema = schemaOf(name);
      const store = await Store.open(storeSettings, {
        schema,
        entities,
        migrations,
        log,
        publish: (event) => events.publish(event),
      });
      await store.exclusively('streams', () => events.declare());
      measureDelivery(name, store, bus);
      const periodic = new PeriodicWork((err, work) => log.warn({ err, work }, 'periodic work failed'));
      periodic.every(1_000, 'relay leftover events', () => store.outbox.relayLeftovers());
      periodic.every(600_000, 'forget old idempotency keys', () => forgetOldKeys(store));

      providers.push(
        { provide: Bus, useValue: bus },
        { provide: Store, useValue: store },
        { provide: PeriodicWork, useValue: periodic },
      );
      const strategy = new BusServer({
        service: name,
        bus,
        events,
        isStoreUp: async () => (await store.isUp()) && !store.hasJustLostConnection,
        onRefused: recordRefusal(store),
      });
      const app = await NestFactory.createMicroservice(
        { module, providers },
        { strategy, logger: nestLogger(log), abortOnError: false },
      );
      app.useGlobalFilters(new KeepErrors());
      await app.listen();

      return {
        waitingFor: async () => [
          ...(bus.isConnected ? [] : ['NATS']),
          ...((await store.isUp()) ? [] : ['Postgres']),
          ...(definition.waitingFor?.(app) ?? []),
        ],
        async stop() {
          await periodic.stop();
          await app.close();
          await store.close();
          await bus.close();
        },
      };
    },
  };
}
