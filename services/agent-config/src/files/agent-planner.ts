import { setImmediate } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import { Bus } from '@retinue/bus';
import {
  archiveAgent,
  assertMayUse,
  assignServer,
  nameKey,
  restoreAgent,
  RetinueError,
  setAgentAvatar,
  switchAssignment,
  unassignServer,
  type AgentAccess,
  type AgentSettings,
  type Member,
  type UnsetSecret,
} from '@retinue/contracts';
import { asBody, quoted, textFile, type AgentFolder } from '@retinue/formats';
import { Store } from '@retinue/store';
import { AgentCreator, type NewAgent } from '../agents/agent-creator.js';
import { AgentEditor } from '../agents/agent-editor.js';
import { definitionOf, readNaming, writeDefinition, type Definition } from './agent-definition.js';
import { targetOf, type Surroundings, type Target } from './agent-target.js';
import type { SecretNames, Switched } from './awaited-secrets.entity.js';
import { patchOf, type Planning, type Step } from './plan.js';
import { awaitSecrets, isNone, NO_SECRETS, together } from './secret-names.js';
import type { Snapshot, StoredAgent } from './snapshot.js';
import { waitingServers } from './waiting-servers.js';

type File = AgentFolder['agents'][number];

function sharing({ everyone, member_ids }: AgentAccess): Pick<AgentSettings, 'permission_mode' | 'invocation_targets'> {
  if (everyone) return { permission_mode: 'public_to', invocation_targets: [{ target_type: 'workspace' }] };
  if (member_ids.length === 0) return {};
  return {
    permission_mode: 'public_to',
    invocation_targets: member_ids.map((target_id) => ({ target_type: 'member', target_id })),
  };
}

const unsetOf = (agent: string, { variables, own_mcp_servers, mcp_servers }: SecretNames): UnsetSecret[] => [
  ...variables.map((name) => ({ agent, kind: 'variable', name }) as const),
  ...own_mcp_servers.map((name) => ({ agent, kind: 'own_mcp_server', name }) as const),
  ...mcp_servers.map(({ name }) => ({ agent, kind: 'library_mcp_server', name }) as const),
];

/** Returns what a plan starts from. A skill goes by the name it will have, and a server that can now be assigned is yet to be. */
function startingPoint(agent: StoredAgent, { snapshot, skills }: Surroundings): Definition {
  const mcp_servers = agent.awaited.mcp_servers.filter(({ name }) => !snapshot.library.has(name));
  const definition = definitionOf({ ...agent, awaited: { ...agent.awaited, mcp_servers } }, snapshot);
  return {
    ...definition,
    skills: definition.skills.map(({ name, enabled }) => ({ name: skills.get(nameKey(name))!.name, enabled })),
  };
}

function assertTakesServers({ settings, assigned }: Target, had: Switched[], { runtimes }: Snapshot): void {
  const tool = runtimes.find(({ id }) => id === settings.runtime_id)?.tool_info;
  if (tool?.takes_mcp_servers === false && assigned.some(({ name }) => !had.some((other) => other.name === name)))
    throw RetinueError.invalid('mcp_servers', `must be empty: ${tool.label} takes no MCP servers from Retinue`);
}

/** Plans agents with the checks of the ordinary operations, and changes them through those operations, as the caller. */
@Injectable()
export class AgentPlanner {
  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly creator: AgentCreator,
    private readonly editor: AgentEditor,
  ) {}

  /** Returns the ids of the skills that agents will have afterwards. */
  async plan(planning: Planning, surroundings: Surroundings, prune: boolean): Promise<Set<string>> {
    const { snapshot, folder } = surroundings;
    const unseenNames = new Set(snapshot.unseen.map(({ name_key }) => name_key));
    // These are the names in the files that rename nothing.
    const plainNames = new Set(
      folder.agents.flatMap(({ keys: { name, renamed_from } }) =>
        typeof name === 'string' && !(typeof renamed_from === 'string' && snapshot.agents.has(nameKey(renamed_from)))
          ? nameKey(name)
          : [],
      ),
    );
    const claimed = new Map<string, string>();
    const targets = new Map<File, Target>();

    await planning.consider(folder.agents, async (file) => {
      // Runs are configured by this process too.
      await setImmediate();
      const { name, renamed_from = name } = readNaming(file);
      const [named, earlier] = [name, renamed_from].map((known) => snapshot.agents.get(nameKey(known)));
      // The line can stay after a rename, even when a file of its own has since made another agent of the old name.
      if (named && earlier && named !== earlier && !plainNames.has(earlier.row.name_key))
        throw RetinueError.invalid(
          'renamed_from',
          `names one agent, and ${quoted(name)} is another, perhaps archived. If the rename is done, remove this line`,
        );
      const agent = named ?? earlier;
      for (const key of new Set([nameKey(name), agent?.row.name_key ?? nameKey(name)])) {
        if (claimed.has(key)) throw RetinueError.invalid('name', `is that of the agent in ${claimed.get(key)}`);
        claimed.set(key, file.path);
      }
      if (unseenNames.has(nameKey(name)))
        throw new RetinueError('agent_name_taken', `Another member has an agent named ${quoted(name)}.`);
      const target = targetOf(file, agent, surroundings);
      targets.set(file, target);
      if (target.kept.length > 0)
        planning.notes.push({
          path: file.path,
          message: `The agent keeps ${target.kept.join(', ')}, which the file does not name. Apply never removes a secret.`,
        });
      return agent ? this.update(file, agent, target, surroundings) : this.creation(file, target, snapshot);
    });

    const planned = folder.agents.flatMap((file) => targets.get(file) ?? []);
    for (const { settings, awaited } of planned) planning.unset.push(...unsetOf(settings.name, awaited));
    const absent = [...snapshot.agents.values()].filter(
      ({ row }) => !claimed.has(row.name_key) && row.archived_at === null,
    );
    const pruned = prune ? absent.filter(({ isManaged }) => isManaged) : [];
    for (const agent of pruned) planning.steps.push(this.archiving(agent, snapshot.actor));
    const staying = [
      ...planned.map(({ settings }) => settings),
      ...absent.filter((agent) => !(prune && agent.isManaged)).map(({ row }) => row),
      ...snapshot.unseen.filter(({ archived_at }) => archived_at === null),
    ];
    return new Set(staying.flatMap(({ skills }) => skills.map(({ id }) => id)));
  }

  private async creation({ path }: File, target: Target, snapshot: Snapshot): Promise<Step> {
    const { actor } = snapshot;
    const { settings, access, definition, awaited } = target;
    const input = { ...settings, ...sharing(access), workspace_id: actor.workspace_id } as NewAgent;
    await this.creator.check(input, actor);
    assertTakesServers(target, [], snapshot);
    const after = writeDefinition(definition, snapshot);
    return {
      kind: 'agent',
      name: settings.name,
      action: 'create',
      stage: 'agents',
      identity: [after, settings.runtime_id, settings.fallback_runtimes, awaited],
      patch: () => patchOf([], [textFile(path, after)]),
      run: async (tell) => {
        const id = await this.creator.create(input, actor);
        if (!isNone(awaited)) await awaitSecrets(this.store, id, awaited);
        for (const message of await this.equip(id, target, undefined, snapshot)) tell({ path, message });
      },
    };
  }

  private async update(
    { path }: File,
    agent: StoredAgent,
    target: Target,
    surroundings: Surroundings,
  ): Promise<Step | undefined> {
    const { snapshot } = surroundings;
    const { actor } = snapshot;
    const { row, grant, stored } = agent;
    const { settings, definition, awaited } = target;
    const start = startingPoint(agent, surroundings);
    const [before, after] = [writeDefinition(start, snapshot), writeDefinition(definition, snapshot)];
    const runtimeIds = (of: Target['settings']) => [of, ...of.fallback_runtimes].map(({ runtime_id }) => runtime_id);
    const isRestored = row.archived_at !== null;
    if (before === after && !isRestored && isDeepStrictEqual(runtimeIds(row), runtimeIds(settings))) return undefined;

    if (!agent.isManaged) throw new RetinueError('forbidden', "Only an agent's owner and admins can change it.");
    const access = isDeepStrictEqual(start.access, definition.access) ? undefined : target.access;
    if (access && grant.owner_id !== actor.user_id)
      throw new RetinueError('forbidden', "Only an agent's owner can change who may run it.");
    const changes = {
      ...settings,
      instructions: asBody(row.instructions) === settings.instructions ? row.instructions : settings.instructions,
    };
    await this.editor.check(row, actor, changes);
    assertTakesServers(target, stored.mcp_servers, snapshot);
    if (isRestored)
      for (const runtime of snapshot.runtimes)
        if (runtimeIds(settings).includes(runtime.id)) assertMayUse(runtime, actor);

    return {
      kind: 'agent',
      name: settings.name,
      action: isRestored ? 'restore' : 'update',
      stage: 'agents',
      identity: [row.id, row.revision, before, after, runtimeIds(settings), awaited],
      patch: () => patchOf([textFile(path, before)], [textFile(path, after)]),
      run: async (tell) => {
        await this.editor.revise(row, actor, { changes, access, base_revision: row.revision });
        if (!isDeepStrictEqual(together(agent.awaited, NO_SECRETS), awaited)) {
          await this.editor.edit(row.id, actor, async (_, transaction) => {
            await awaitSecrets(transaction, row.id, awaited);
            return { columns: {}, changed: ['awaited_secrets'] };
          });
        }
        for (const message of await this.equip(row.id, target, agent, snapshot)) tell({ path, message });
        if (isRestored)
          await this.bus.call(restoreAgent, { workspace_id: actor.workspace_id, agent_id: row.id }, actor);
      },
    };
  }

  private archiving({ row: { id, name, revision, workspace_id } }: StoredAgent, actor: Member): Step {
    const run = () => this.bus.call(archiveAgent, { workspace_id, agent_id: id }, actor);
    return { kind: 'agent', name, action: 'archive', stage: 'archiving', identity: [id, revision], run };
  }

  /** Gives it the image and the assignments, which have operations of their own. Returns what has to be told. */
  private async equip(
    agent_id: string,
    { image, assigned }: Target,
    existing: StoredAgent | undefined,
    { actor, library }: Snapshot,
  ): Promise<string[]> {
    const had = existing?.stored.mcp_servers ?? [];
    // An export names another's assignment that still waits, or has been denied since. Applying it is no consent.
    const approve = !existing || existing.grant.owner_id === actor.user_id;
    const agent = { workspace_id: actor.workspace_id, agent_id };
    const server = (name: string) => ({ ...agent, server_id: library.get(name)! });

    if (image) await this.bus.call(setAgentAvatar, { ...agent, content: image }, actor);
    for (const { name } of had)
      if (!assigned.some((wanted) => wanted.name === name)) await this.bus.call(unassignServer, server(name), actor);
    for (const { name, enabled } of assigned) {
      const earlier = had.find((other) => other.name === name);
      if (!earlier) await this.bus.call(assignServer, { ...server(name), approve }, actor);
      if (enabled !== (earlier?.enabled ?? true))
        await this.bus.call(switchAssignment, { ...server(name), enabled }, actor);
    }
    if (assigned.length === 0) return [];
    return (await waitingServers(this.bus, agent_id, actor)).map((waiting) => `mcp_servers ${waiting}.`);
  }
}
