import { DEFAULT_PORT, decimal, duration, Field, Optional, text } from '@retinue/contracts';
import { port } from '@retinue/observability';

export class GatewaySettings {
  @Field(text()) host: string = '127.0.0.1';
  @Field(port()) port: number = DEFAULT_PORT;
  /** The port after the API's by default. */
  @Optional(port()) grpc_port?: number;
  /** The proxies whose `X-Forwarded-For` is believed: addresses or ranges, comma-separated. */
  @Optional(text()) trusted_proxies?: string;
  /** NATS's WebSocket listeners, comma-separated, which daemons reach through the gateway. */
  @Field(
    text({
      pattern: { regex: /^wss?:\/\/[^,]+(, *wss?:\/\/[^,]+)*$/, means: 'a ws:// or wss:// URL, or a list of them' },
    }),
  )
  nats_websocket_url!: string;
  /** Multiplies every rate and burst. */
  @Field(decimal({ min: 0.001, max: 1_000_000_000 })) rate_factor: number = 1;
  /** How long it goes on serving after a stop signal, while `/readyz` tells its balancer to look elsewhere. */
  @Field(duration({ max: 15_000 })) shutdown_delay: number = 5_000;
}
