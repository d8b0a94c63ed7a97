import { Controller } from '@nestjs/common';
import { Answers } from '@retinue/bus';
import {
  agentNotFound,
  causedBy,
  changeGrant,
  checkRun,
  createGrant,
  describeWorkspace,
  dropGrants,
  isAdmin,
  RetinueError,
  visibleGrants,
  type AgentAccess,
  type AgentGrant,
  type QueryInput,
  type RunCheck,
  type WorkspaceFacts,
} from '@retinue/contracts';
import { Store, type Transaction } from '@retinue/store';

/**
 * The one statement of who may run the agent of grant `g`. Role is not part of it:
 * a run spends its owner's credentials, so admins need a grant too.
 */
const mayRun = (userId: string): string => `(g.owner_id = ${userId} OR g.everyone OR ${userId} = ANY(g.member_ids))`;

const VISIBLE = `SELECT *, ${mayRun('$2')} AS may_run FROM grants g WHERE workspace_id = $1 AND ($3 OR ${mayRun('$2')})`;

/** Holds them until the commit: a removal then waits, and erases the grant that it would have missed. */
async function lockMembers(transaction: Transaction, workspaceId: string, { member_ids }: AgentAccess): Promise<void> {
  if (member_ids.length === 0) return;
  const members = await transaction.query<{ user_id: string }>(
    'SELECT user_id FROM members WHERE workspace_id = $1 AND user_id = ANY($2) FOR KEY SHARE',
    [workspaceId, member_ids],
  );
  const stranger = member_ids.find((id) => !members.some(({ user_id }) => user_id === id));
  if (stranger)
    throw RetinueError.invalid('invocation_targets', `names ${stranger}, who is not a member of this workspace`);
}

const isSame = (a: AgentAccess, b: AgentAccess): boolean =>
  a.everyone === b.everyone && a.member_ids.toSorted().join() === b.member_ids.toSorted().join();

function commonTo(a: AgentAccess, b: AgentAccess): AgentAccess {
  const member_ids = a.everyone ? b.member_ids : a.member_ids.filter((id) => b.everyone || b.member_ids.includes(id));
  return { everyone: a.everyone && b.everyone, member_ids };
}

@Controller()
export class GrantsController {
  constructor(private readonly store: Store) {}

  @Answers(createGrant)
  async create({ actor, agent_id, access }: QueryInput<typeof createGrant>) {
    await this.store.transaction(async (transaction) => {
      await lockMembers(transaction, actor.workspace_id, access);
      await transaction.query(
        `INSERT INTO grants (agent_id, workspace_id, owner_id, everyone, member_ids) VALUES ($1, $2, $3, $4, $5)
         ON CONFLICT (agent_id) DO NOTHING`,
        [agent_id, actor.workspace_id, actor.user_id, access.everyone, access.member_ids],
      );
    });
    return null;
  }

  @Answers(changeGrant)
  change({ actor, agent_id, access: wanted, only_narrow }: QueryInput<typeof changeGrant>) {
    return this.store.transaction(async (transaction) => {
      // Members before the grant, as a removal takes them, or the two could deadlock.
      await lockMembers(transaction, actor.workspace_id, wanted);
      const [grant] = await transaction.query<AgentGrant>(
        'SELECT * FROM grants WHERE agent_id = $1 AND workspace_id = $2 FOR UPDATE',
        [agent_id, actor.workspace_id],
      );
      if (!grant) throw agentNotFound();
      if (isSame(grant, wanted)) return { changed: false };
      if (grant.owner_id !== actor.user_id)
        throw new RetinueError('forbidden', "Only an agent's owner can change who may run it.");
      const access = only_narrow ? commonTo(grant, wanted) : wanted;
      if (isSame(grant, access)) return { changed: false };
      await transaction.query('UPDATE grants SET everyone = $2, member_ids = $3 WHERE agent_id = $1', [
        agent_id,
        access.everyone,
        access.member_ids,
      ]);
      transaction.emit('agent.access_changed', causedBy(actor), { agent_id, ...access });
      return { changed: true };
    });
  }

  @Answers(dropGrants)
  async drop({ agent_ids }: QueryInput<typeof dropGrants>) {
    await this.store.query('DELETE FROM grants WHERE agent_id = ANY($1)', [agent_ids]);
    return null;
  }

  @Answers(visibleGrants)
  visible({ actor, agent_ids, after = '0', limit }: QueryInput<typeof visibleGrants>) {
    const viewer = [actor.workspace_id, actor.user_id, isAdmin(actor)];
    return agent_ids
      ? this.store.query<AgentGrant>(`${VISIBLE} AND agent_id = ANY($4)`, [...viewer, agent_ids])
      : this.store.query<AgentGrant>(`${VISIBLE} AND position > $4 ORDER BY position LIMIT $5`, [
          ...viewer,
          after,
          limit,
        ]);
  }

  @Answers(checkRun)
  async check({ workspace_id, agent_id, user_ids, machine_id, hidden_owner_id }: QueryInput<typeof checkRun>) {
    const [check] = await this.store.query<RunCheck>(
      `SELECT g.owner_id,
         array(SELECT m.user_id FROM members m
               WHERE m.workspace_id = $1 AND m.user_id = ANY($3) AND ${mayRun('m.user_id')}) AS allowed_ids,
         EXISTS (SELECT FROM enrolments WHERE workspace_id = $1 AND machine_id = $4) AS machine_enrolled,
         w.context AS workspace_context, w.network AS workspace_network
       FROM workspaces w, (
         SELECT owner_id, everyone, member_ids FROM grants WHERE workspace_id = $1 AND agent_id = $2
         UNION ALL SELECT $5::uuid, false, '{}' WHERE $5 IS NOT NULL
       ) g WHERE w.id = $1`,
      [workspace_id, agent_id, user_ids, machine_id, hidden_owner_id],
    );
    return check ?? null;
  }

  /** Someone who has left keeps their name, for what they wrote, and may run nothing. */
  @Answers(describeWorkspace)
  async describe({ workspace_id, user_id, user_ids, agent_ids }: QueryInput<typeof describeWorkspace>) {
    const isMember = (id: string): string => `EXISTS (SELECT FROM members WHERE workspace_id = $1 AND user_id = ${id})`;
    const [facts] = await this.store.query<WorkspaceFacts>(
      `SELECT issue_prefix, max_chain_links, max_chain_runs, network,
         (SELECT coalesce(json_agg(person), '[]') FROM (
            SELECT u.id, u.name, ${isMember('u.id')} AS is_member FROM users u
            WHERE u.id = ANY(coalesce($3, array(SELECT user_id FROM members WHERE workspace_id = $1))) ORDER BY u.position
          ) person) AS people,
         (SELECT coalesce(json_agg(found), '[]') FROM (
            SELECT agent_id, owner_id, ${isMember('$2')} AND ${mayRun('$2')} AS may_run
            FROM unnest(coalesce($4, array(SELECT agent_id FROM grants g WHERE workspace_id = $1 AND ${mayRun('$2')}))) AS agent_id
            JOIN grants g USING (agent_id) WHERE g.workspace_id = $1
          ) found) AS grants
       FROM workspaces WHERE id = $1`,
      [workspace_id, user_id, user_ids, agent_ids],
    );
    return facts!;
  }
}
