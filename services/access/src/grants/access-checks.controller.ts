import { Controller } from '@nestjs/common';
import { Answers } from '@retinue/bus';
import {
  checkRun,
  describeWorkspace,
  isAdmin,
  visibleGrants,
  type AgentGrant,
  type QueryInput,
  type RunCheck,
  type WorkspaceFacts,
} from '@retinue/contracts';
import { BatchedReads } from '@retinue/flow';
import { Store } from '@retinue/store';
import { mayRun, ONLY_OWNER, runnersOf } from './access-rules.js';
import { factsForRun, factsOfWorkspace, grantsOfAgents, pageOfGrants } from './grants.queries.js';

/** Tells the other services who may see and run an agent. */
@Controller()
export class AccessChecksController {
  private readonly grants = new BatchedReads(
    (ids) => grantsOfAgents(this.store, ids),
    ({ agent_id }) => agent_id,
  );

  constructor(private readonly store: Store) {}

  /** Admins see every agent, and other members see those that they may run. */
  @Answers(visibleGrants)
  async visible({ actor, agent_ids, after = '0', limit }: QueryInput<typeof visibleGrants>): Promise<AgentGrant[]> {
    const grants = await (agent_ids ? this.grants.many(agent_ids) : pageOfGrants(this.store, actor, after, limit));
    return grants
      .map((grant) => ({ ...grant, may_run: mayRun(grant, actor.user_id) }))
      .filter(({ workspace_id, may_run }) => workspace_id === actor.workspace_id && (may_run || isAdmin(actor)));
  }

  @Answers(checkRun)
  async check(question: QueryInput<typeof checkRun>): Promise<RunCheck | null> {
    const facts = await factsForRun(this.store, question);
    if (!facts) return null;
    const { grant: stored, member_ids, ...rest } = facts;
    const { hidden_owner_id } = question;
    const grant = stored ?? (hidden_owner_id && { owner_id: hidden_owner_id, ...ONLY_OWNER });
    if (!grant) return null;
    const allowed_ids = member_ids.filter((id) => mayRun(grant, id));
    return { ...rest, owner_id: grant.owner_id, runner_ids: runnersOf(grant), allowed_ids };
  }

  /** Someone who has left keeps their name, for what they wrote, and may run nothing. */
  @Answers(describeWorkspace)
  async describe(question: QueryInput<typeof describeWorkspace>): Promise<WorkspaceFacts> {
    const { grants, is_member, ...facts } = await factsOfWorkspace(this.store, question);
    return {
      ...facts,
      grants: grants.map((grant) => ({
        agent_id: grant.agent_id,
        owner_id: grant.owner_id,
        may_run: is_member && mayRun(grant, question.user_id!),
        runner_ids: runnersOf(grant),
      })),
    };
  }
}
