import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { Bus } from '@retinue/bus';
import { DISCONNECTS_SUBJECT, uplinkSubject, type Uplink } from '@retinue/contracts';
import { isUUID } from 'class-validator';
import type { Msg, Subscription } from 'nats';

const REPLICAS = 'run-scheduler';

interface Disconnected {
  server: { id: string };
  /** `name_tag` is the name in the user's JWT, which for a machine is its id. */
  client: { id: number; name_tag?: string };
}

/** NATS lets a machine publish only under its own id, so the subject says who is speaking. The payload never does. */
const sender = ({ subject }: Msg): string => subject.split('.')[1]!;

/** Hears daemons. Their payloads are untrusted, and their reply subjects are never answered. */
@Injectable()
export class Uplinks implements OnModuleDestroy {
  private readonly subscriptions: Subscription[] = [];
  private readonly inFlight = new Set<Promise<void>>();

  constructor(private readonly bus: Bus) {}

  /** Call it from `onApplicationBootstrap`, when all that the listener needs is ready. */
  listen(kind: keyof Uplink, listener: (machineId: string, payload: unknown) => Promise<void>): void {
    this.subscribe(uplinkSubject('*', kind), (message) => listener(sender(message), message.json()));
  }

  listenForDisconnects(listener: (machineId: string, connection: string) => Promise<void>): void {
    this.subscribe(DISCONNECTS_SUBJECT, async (message) => {
      const { server, client } = message.json<Disconnected>();
      if (isUUID(client.name_tag)) await listener(client.name_tag!, `${server.id}:${client.id}`);
    });
  }

  /** A daemon would send a dropped report again, but only after a silence that can cost it its run to a fallback. */
  async onModuleDestroy(): Promise<void> {
    if (this.bus.isConnected) await Promise.all(this.subscriptions.map((subscription) => subscription.drain()));
    await Promise.allSettled(this.inFlight);
  }

  private subscribe(subject: string, listener: (message: Msg) => Promise<void>): void {
    const track = (message: Msg): Promise<void> => {
      const work = listener(message);
      this.inFlight.add(work);
      return work.finally(() => this.inFlight.delete(work));
    };
    this.subscriptions.push(this.bus.subscribe(subject, track, REPLICAS));
  }
}
