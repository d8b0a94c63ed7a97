import type { Server } from '@grpc/grpc-js';
import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { Bus } from '@retinue/bus';
import { GRPC_SERVICES } from '@retinue/contracts/derive/index';
import { HealthImplementation } from 'grpc-health-check';
import { Events } from 'nats';

/** `grpc.health.v1.Health`: the gateway serves while it has NATS and is not stopping. */
@Injectable()
export class GrpcHealth implements OnModuleDestroy {
  private readonly health = new HealthImplementation();
  private stopping = false;

  constructor(private readonly bus: Bus) {}

  addTo(server: Server): void {
    this.health.addToServer(server);
    this.announce(this.bus.isConnected);
    void this.followBus();
  }

  /** Nest calls this before the server closes, so watchers hear of it. */
  onModuleDestroy(): void {
    this.stopping = true;
    this.announce(false);
  }

  private async followBus(): Promise<void> {
    for await (const { type } of this.bus.connection.status()) {
      if (type === Events.Disconnect || type === Events.Reconnect) this.announce(type === Events.Reconnect);
    }
  }

  private announce(connected: boolean): void {
    // The empty name stands for the whole server.
    for (const service of ['', ...GRPC_SERVICES.keys()])
      this.health.setStatus(service, connected && !this.stopping ? 'SERVING' : 'NOT_SERVING');
  }
}
