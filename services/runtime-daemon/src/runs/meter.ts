import {
  amountText,
  capReached,
  isCostAssumed,
  spentOn,
  tokenCount,
  type Cap,
  type Metering,
  type MessageBody,
  type Usage,
} from '@retinue/contracts';

const WHOSE: Record<Cap['scope'], string> = {
  run: 'The budget for one run',
  agent: "The agent's budget for this month",
  workspace: "The workspace's budget for this month",
};

const promptTokens = (usage: Usage[]): number =>
  usage.reduce((sum, entry) => sum + tokenCount(entry) - entry.output_tokens, 0);

/**
 * Says when a run must stop for a budget: once it has reached a cap and is going on to another model call.
 * An answer that passes the cap is paid for already, so that run is left to complete.
 */
export class Meter {
  private usage: Usage[] = [];
  private isGoingOn = false;
  private stoppedBy?: Cap;
  /** This holds as of the last count. If other runs have used the cap up since, the next count may be of a call that began under it. */
  private wasReached = false;

  constructor(
    private metering: Metering,
    private readonly stop: () => void,
  ) {}

  /** Takes all that the run has used so far. */
  used(usage: Usage[]): void {
    if (this.wasReached && this.reached && promptTokens(usage) > promptTokens(this.usage)) this.isGoingOn = true;
    this.usage = usage;
    this.wasReached = this.reached !== undefined;
    this.judge();
  }

  said(type: MessageBody['type']): void {
    if (type === 'error') return;
    this.isGoingOn = type === 'tool_use' || type === 'tool_result';
    this.judge();
  }

  /** Other runs have spent, or a budget has changed. */
  allow(caps: Cap[]): void {
    this.metering = { ...this.metering, caps };
    this.judge();
  }

  /** Says why the run was stopped. A tool goes on counting while it stops, so this is given the run's final usage. */
  explainStop(usage = this.usage): string {
    const { scope, unit, limit } = this.stoppedBy!;
    const { prices } = this.metering;
    const caveat =
      unit === 'usd' && isCostAssumed(usage, prices)
        ? ', at an assumed price: the workspace has none for this model'
        : '';
    const spent = amountText(unit, spentOn(usage, prices)[unit]);
    return `${WHOSE[scope]}, ${amountText(unit, limit)}, is used up. This run was stopped at ${spent}${caveat}.`;
  }

  private get reached(): Cap | undefined {
    return capReached(this.metering.caps, spentOn(this.usage, this.metering.prices));
  }

  private judge(): void {
    if (this.stoppedBy || !this.isGoingOn) return;
    this.stoppedBy = this.reached;
    if (this.stoppedBy) this.stop();
  }
}
