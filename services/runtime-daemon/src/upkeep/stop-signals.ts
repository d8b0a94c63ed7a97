import type { Profile } from '@retinue/home';
import type { DaemonSettings } from '../settings.js';

/** What the signals that end the daemon ask for: whether its runs may finish first, and for how long. */
export class StopSignals {
  /** Resolves at the first one. */
  readonly asked: Promise<void>;
  /** Resolves when runs may go on no longer. */
  readonly due: Promise<void>;
  dueAt?: Date;
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly settings: DaemonSettings,
    private readonly profile: Profile,
  ) {
    let ask: () => void;
    this.asked = new Promise((resolve) => (ask = resolve));
    this.due = new Promise((resolve) => {
      for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
        process.on(signal, () => {
          const limit = this.limitFor(signal);
          this.dueAt = new Date(Date.now() + limit);
          clearTimeout(this.timer);
          this.timer = setTimeout(resolve, limit);
          ask();
        });
      }
    });
  }

  /** Whoever sends a plain SIGTERM, such as a container engine, soon kills, so there is only time to report. */
  private limitFor(signal: string): number {
    const { daemon_drain_timeout, daemon_drain_on_sigterm } = this.settings;
    const drains = !this.dueAt && (signal === 'SIGINT' || (signal === 'SIGTERM' && daemon_drain_on_sigterm));
    return this.profile.takeStopRequest() ?? (drains ? daemon_drain_timeout : 0);
  }
}
