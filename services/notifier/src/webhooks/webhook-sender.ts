import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { Bus } from '@retinue/bus';
import { forAdmins } from '@retinue/contracts';
import { addressPolicy, guardedAgent, readAllowedNetworks } from '@retinue/fetching';
import { Coalescer } from '@retinue/flow';
import { Keyring } from '@retinue/secrets';
import { Jobs, Sweep, type DelayedJob } from '@retinue/service';
import { Store } from '@retinue/store';
import { Counter } from 'prom-client';
import type { Agent } from 'undici';
import { Feeds } from '../live/feeds.js';
import { NotifierSettings } from '../settings.js';
import { claimDeliveries, webhooksWithWorkDue, type Claim } from './deliveries.queries.js';
import { release, settle } from './delivery-progress.js';
import { ENDPOINT } from './endpoint.js';
import { judge, type Answer } from './verdict.js';

const ATTEMPTS_AT_ONCE = 8;
const LEASE_MARGIN_MS = 10_000;
const NOT_SENT = { duration_ms: 0, http_status: null, error: 'Not sent: the webhook is disabled.' };

const attemptsMade = new Counter({
  name: 'retinue_webhook_attempts_total',
  help: 'Attempts to deliver a webhook.',
  labelNames: ['outcome'],
});

/** Each busy webhook has its own connections and requests, so that a slow one holds up no other, even on the same host. */
interface BusyWebhook {
  agent: Agent;
  inFlight: Set<Promise<void>>;
}

/** Sends the deliveries that are due. */
@Injectable()
export class WebhookSender implements OnApplicationShutdown {
  readonly mayReach: (address: string) => boolean;
  private readonly allowedNetworks: string[];
  private readonly busyWebhooks = new Map<string, BusyWebhook>();
  private readonly fillings = new Coalescer<string>(
    (webhookId) => this.fill(webhookId),
    (err, webhook_id) => this.bus.log.warn({ err, webhook_id }, 'deliveries wait for the next sweep'),
  );
  /** A job holds only a webhook's id and ends at once, so a slow receiver occupies no worker. */
  private readonly retries: DelayedJob<string>;
  private isStopping = false;

  constructor(
    private readonly settings: NotifierSettings,
    private readonly store: Store,
    private readonly keyring: Keyring,
    private readonly bus: Bus,
    private readonly feeds: Feeds,
    jobs: Jobs,
    sweep: Sweep,
  ) {
    this.allowedNetworks = readAllowedNetworks(settings.fetch_allowed_networks);
    this.mayReach = addressPolicy(this.allowedNetworks);
    this.retries = jobs.delayed('retry webhook', (webhookId: string) => this.wake(webhookId));
    sweep.add('send overdue webhook deliveries', async () => {
      for (const webhookId of await webhooksWithWorkDue(store)) this.wake(webhookId);
    });
  }

  /** Attempts in flight are cut off and left due, so that a slow receiver does not hold up a restart. */
  async onApplicationShutdown(): Promise<void> {
    this.isStopping = true;
    await this.fillings.idle();
    await Promise.all([...this.busyWebhooks.values()].flatMap(({ agent, inFlight }) => [agent.destroy(), ...inFlight]));
  }

  wake(webhookId: string): void {
    if (!this.isStopping) this.fillings.poke(webhookId);
  }

  private async fill(webhookId: string): Promise<void> {
    const webhook = this.busyWebhooks.get(webhookId) ?? {
      agent: guardedAgent(this.allowedNetworks, 'URL'),
      inFlight: new Set(),
    };
    this.busyWebhooks.set(webhookId, webhook);
    const room = ATTEMPTS_AT_ONCE - webhook.inFlight.size;
    if (room === 0) return;
    const leaseMs = this.settings.webhook_timeout + LEASE_MARGIN_MS;
    for (const claim of await claimDeliveries(this.store, webhookId, room, leaseMs)) {
      const attempt: Promise<void> = this.attempt(claim, webhook.agent)
        .catch((err: unknown) =>
          this.bus.log.warn({ err, delivery_id: claim.id }, 'delivery waits for its lease to end'),
        )
        .then(() => {
          webhook.inFlight.delete(attempt);
          this.wake(webhookId);
          this.announce(claim);
        });
      webhook.inFlight.add(attempt);
    }
    if (webhook.inFlight.size > 0) return;
    this.busyWebhooks.delete(webhookId);
    await webhook.agent.destroy();
  }

  /** Tells the live stream of an attempt. The next attempt does not wait for that. */
  private announce({ workspace_id, webhook_id }: Claim): void {
    this.feeds
      .add(workspace_id, forAdmins('webhook', webhook_id))
      .catch((err: unknown) => this.bus.log.warn({ err, webhook_id }, 'an attempt was not announced'));
  }

  private async attempt(claim: Claim, agent: Agent): Promise<void> {
    if (claim.is_disabled && !claim.is_manual) return settle(this.store, claim, NOT_SENT, { kind: 'failed' });
    const started = performance.now();
    const answer = await this.send(claim, agent);
    const { http_status, error } = answer;
    if (this.isStopping && http_status === null) return release(this.store, claim);

    const verdict = judge(answer, claim, this.settings.webhook_first_retry);
    attemptsMade.inc({ outcome: verdict.kind });
    await settle(
      this.store,
      claim,
      { duration_ms: Math.round(performance.now() - started), http_status, error },
      verdict,
    );
    if (verdict.kind === 'delivered' || this.isStopping) return;
    // Nothing waits for Redis: without its job, the sweep finds the delivery a little late.
    for (const delayMs of [verdict.kind === 'retry' && verdict.waitMs, verdict.pauseMs])
      if (delayMs) void this.retries.add(claim.webhook_id, { delayMs });
  }

  private async send(
    { webhook_id, sealed_endpoint, event_id: id, body, signs_twice }: Claim,
    agent: Agent,
  ): Promise<Answer> {
    const { post } = await import('./post.js');
    const { url, secret, previous_secret } = ENDPOINT.open(this.keyring, webhook_id, sealed_endpoint);
    const secrets = signs_twice && previous_secret ? [secret, previous_secret] : [secret];
    return post({ url, id, body, secrets }, agent, this.settings.webhook_timeout);
  }
}
