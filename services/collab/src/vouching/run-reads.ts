import { Injectable } from '@nestjs/common';
import type { Runners } from '@retinue/contracts';
import { Store } from '@retinue/store';
import { Directory, type Caller } from '../directory.js';
import { issuesOfRun, type RunLimit } from './run-reads.queries.js';

/** Says whose text a caller's reads are limited to. A person reads everything, and costs no look-up. */
@Injectable()
export class RunReads {
  constructor(
    private readonly store: Store,
    private readonly directory: Directory,
  ) {}

  /** The Agent Builder has no Access of its own, and works for its originator alone. */
  async runners(caller: Caller): Promise<Runners> {
    if (caller.kind !== 'run') return null;
    const agent = (await this.directory.lookUp(caller, [caller.agent_id])).agents.get(caller.agent_id);
    return agent ? agent.runner_ids : [caller.originator_id];
  }

  /** Returns nothing for a caller who reads everything. */
  async limitOf(caller: Caller): Promise<RunLimit | undefined> {
    const runners = await this.runners(caller);
    if (!runners || caller.kind !== 'run') return undefined;
    return { run_issue_id: caller.issue_id, run_agent_id: caller.agent_id, runners };
  }

  /** Returns the runners, with those of the issues to which they apply. Any other issue is read as it is. */
  async limitsOn(caller: Caller, issueIds: string[]): Promise<{ runners: Runners; limited: string[] }> {
    const limit = await this.limitOf(caller);
    if (!limit) return { runners: null, limited: [] };
    return { runners: limit.runners, limited: await issuesOfRun(this.store, limit, issueIds) };
  }

  async runnersOn(caller: Caller, issueId: string): Promise<Runners> {
    const { runners, limited } = await this.limitsOn(caller, [issueId]);
    return limited.length > 0 ? runners : null;
  }
}
