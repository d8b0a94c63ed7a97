import { randomUUID } from 'node:crypto';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Bus } from '@retinue/bus';
import {
  agentUnbound,
  causedBy,
  closeDraft,
  createGrant,
  dropAgentServers,
  dropGrants,
  isAdmin,
  nameKey,
  replaceAgentServers,
  RetinueError,
  type AgentAccess,
  type CopyAgent,
  type CreateAgent,
  type Member,
} from '@retinue/contracts';
import { PeriodicWork } from '@retinue/flow';
import { Keyring } from '@retinue/secrets';
import { claimId, Store, type Claim } from '@retinue/store';
import { Any } from 'typeorm';
import { explainNameClash, underFreeName, withSuffix } from '../names.js';
import { requestedAccess } from './access-request.js';
import { AgentViews } from './agent-views.js';
import { AgentRow } from './agent.entity.js';
import { assertPublicHosts } from './allowed-hosts.js';
import { assertSkillsExist } from './bound-skills.js';
import { CreationRow } from './creation.entity.js';
import { abandonOldCreations, beginCreation } from './creations.queries.js';
import { assertFallbacks, inheritedFallbacks, loadFallbacks } from './fallbacks.js';
import { explainSecondOfDraft, ownOpenDraft } from './finished-drafts.js';
import { addRevision } from './revisions.js';
import { assertMayPlaceOn, loadRuntime } from './runtime-choice.js';
import { assertAvatar, DEFAULT_SETTINGS, randomAvatar, withChanges, type Settings } from './settings.js';
import { assertSuits, serversFor } from './tool-fit.js';
import { mergeVariables, sealVariables } from './variables.js';

/** A new agent starts from a template, to which the request's own settings are applied. */
interface Template {
  settings: Settings;
  access: AgentAccess;
  copied_from: string | null;
}

const blankAgent = (): Template => ({
  settings: { ...DEFAULT_SETTINGS, avatar_url: randomAvatar() },
  access: { everyone: false, member_ids: [] },
  copied_from: null,
});

/** A file can also give skills that are switched off, which a request cannot. */
export type NewAgent = CreateAgent & Partial<Pick<Settings, 'skills'>>;

const interrupted = (): RetinueError =>
  new RetinueError('unavailable', 'The creation was interrupted. Try again shortly.');

/**
 * Creates an agent across services, all or nothing. The parts that others own are written first,
 * under the new id. The agent's row is the commit, and parts that never got one are swept.
 */
@Injectable()
export class AgentCreator implements OnModuleInit {
  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly keyring: Keyring,
    private readonly periodic: PeriodicWork,
    private readonly views: AgentViews,
  ) {}

  onModuleInit(): void {
    this.periodic.every(2_000, 'sweep abandoned creations', () => this.sweep());
  }

  /** Returns the agent's id. */
  async create(input: NewAgent, actor: Member, claim = claimId(input)): Promise<string> {
    const { id, repeated } = claim;
    if (repeated && (await this.exists(id))) return id;
    const draft_id = input.draft_id && (await ownOpenDraft(this.bus, input.draft_id, actor));
    await this.build(claim, { ...input, draft_id }, actor, blankAgent());
    if (draft_id) {
      // The agent is made, so this must not fail the call. The creation's event archives the draft too.
      await this.bus
        .command(closeDraft, { workspace_id: actor.workspace_id, user_id: actor.user_id, draft_id })
        .catch((err: unknown) => this.bus.log.warn({ err }, 'draft left for its event'));
    }
    return id;
  }

  async copy(input: CopyAgent, actor: Member): Promise<string> {
    const { agent: source, grant } = await this.views.find(input.agent_id, actor);
    const claim = claimId(input);
    if (claim.repeated && (await this.exists(claim.id))) return claim.id;

    const moves = (input.runtime_id ?? source.runtime_id) !== source.runtime_id;
    if (!moves && !source.runtime_id) throw agentUnbound();
    if (moves && input.model === undefined)
      throw RetinueError.invalid(
        'model',
        "is required to copy to another runtime. Leave it empty for the tool's default",
      );

    const ofThatMachine = { thinking_level: '', service_tier: '', disabled_runtime_skills: [] };
    const ofThatTool = moves &&
      !(await this.haveOneTool(actor, source.runtime_id, input.runtime_id!)) && { custom_args: [] };
    const copyAs = async (name: string): Promise<string> => {
      // Without a key, a failed attempt's id is given up to the sweep.
      const id = claim.isKeyed ? claim.id : randomUUID();
      const settings = withChanges(source, { name, runtime_config: {}, ...(moves && ofThatMachine), ...ofThatTool });
      await this.build({ ...claim, id }, input, actor, {
        settings,
        access: { everyone: grant.everyone, member_ids: grant.member_ids },
        copied_from: source.id,
      });
      return id;
    };
    if (input.name !== undefined) return copyAs(input.name);
    return underFreeName(
      (attempt) => withSuffix(source.name, attempt === 1 ? ' (copy)' : ` (copy ${attempt})`),
      (name_key) => this.store.manager.existsBy(AgentRow, { workspace_id: actor.workspace_id, name_key }),
      copyAs,
    );
  }

  private async haveOneTool(actor: Member, ...runtimeIds: [string | null, string]): Promise<boolean> {
    const [first, second] = await Promise.all(runtimeIds.map((id) => loadRuntime(this.bus, actor, id)));
    return first?.tool.id === second?.tool.id;
  }

  /** Refuses the settings that `create` would, and saves nothing. */
  async check(input: NewAgent, actor: Member): Promise<void> {
    await this.judge(input, actor, blankAgent());
  }

  private async judge(input: CreateAgent | CopyAgent, actor: Member, template: Template) {
    if (Object.keys(input.custom_env ?? {}).length > 0 && !isAdmin(actor)) {
      throw new RetinueError('forbidden', "Only workspace owners and admins can set an agent's variables.");
    }
    const variables = mergeVariables({}, input.custom_env ?? {});
    const access = requestedAccess(input) ?? template.access;
    assertAvatar(input.avatar_url, template.settings.avatar_url);
    assertPublicHosts(input.allowed_hosts);
    const settings = withChanges(template.settings, input);

    const runtime = await loadRuntime(this.bus, actor, settings.runtime_id);
    assertMayPlaceOn(runtime, actor, { mustBeOnline: settings.runtime_id !== template.settings.runtime_id });
    assertSuits(runtime, settings, ['runtime_id']);
    const fallbacks = await loadFallbacks(this.bus, actor, settings.fallback_runtimes);
    if (!input.fallback_runtimes) settings.fallback_runtimes = inheritedFallbacks(settings, fallbacks);
    assertFallbacks(settings, fallbacks, actor);
    const servers = serversFor(runtime.tool, input.mcp_config);
    await assertSkillsExist(this.store, actor.workspace_id, input.skill_ids);
    return { variables, access, settings, runtime, servers };
  }

  private async build(
    { id, isKeyed }: Claim,
    input: CreateAgent | CopyAgent,
    actor: Member,
    template: Template,
  ): Promise<void> {
    const { workspace_id } = actor;
    const { variables, access, settings, runtime, servers } = await this.judge(input, actor, template);

    const agent = {
      ...settings,
      ...sealVariables(this.keyring, id, variables),
      id,
      workspace_id,
      name_key: nameKey(settings.name),
      revision: 1,
      draft_id: ('draft_id' in input && input.draft_id) || null,
    };
    await this.allOrNothing(id, isKeyed, async () => {
      await this.bus.command(createGrant, { actor, agent_id: id, access });
      // This is sent even with nothing to store: a reply needs that service, and must not fail after the commit for want of it.
      await this.bus.command(replaceAgentServers, { actor, agent_id: id, servers: servers ?? null, is_creation: true });
      await this.store.transaction(async (transaction) => {
        const { affected } = await transaction.manager.delete(CreationRow, { agent_id: id, abandoned: false });
        if (!affected) throw interrupted();
        await transaction.manager
          .insert(AgentRow, agent)
          .catch(explainSecondOfDraft)
          .catch(explainNameClash(agent.name));
        await addRevision(transaction, agent, [], actor.user_id);
        transaction.emit('agent.created', causedBy(actor), {
          agent_id: id,
          name: agent.name,
          runtime_id: runtime.id,
          variables: Object.keys(variables),
          mcp_servers: Object.keys(servers ?? {}),
          copied_from: template.copied_from,
          ...(agent.draft_id && { draft_id: agent.draft_id }),
          ...access,
        });
      });
    });
  }

  /** @param mayBeRepeated The call has an idempotency key, so its parts are left a while for a repeat to use. */
  private async allOrNothing(id: string, mayBeRepeated: boolean, write: () => Promise<void>): Promise<void> {
    if (!(await beginCreation(this.store, id))) throw interrupted();
    try {
      await write();
    } catch (error) {
      // A call with the same key may have won the race.
      if (await this.exists(id)) return;
      if (!mayBeRepeated) await this.store.manager.update(CreationRow, { agent_id: id }, { abandoned: true });
      throw error;
    }
  }

  private exists(id: string): Promise<boolean> {
    return this.store.manager.existsBy(AgentRow, { id });
  }

  private async sweep(): Promise<void> {
    const abandoned = await abandonOldCreations(this.store);
    if (abandoned.length === 0) return;
    const agent_ids = abandoned.filter(({ committed }) => !committed).map(({ agent_id }) => agent_id);
    await Promise.all([this.bus.command(dropGrants, { agent_ids }), this.bus.command(dropAgentServers, { agent_ids })]);
    await this.store.manager.delete(CreationRow, { agent_id: Any(abandoned.map(({ agent_id }) => agent_id)) });
  }
}
