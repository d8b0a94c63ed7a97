import { Injectable } from '@nestjs/common';
import { Bus } from '@retinue/bus';
import {
  allPages,
  getAvatar,
  listMcpServers,
  listMembers,
  listRuntimes,
  manages,
  nameKey,
  visibleGrants,
  type AgentGrant,
  type Member,
  type Runtime,
  type WorkspaceMember,
} from '@retinue/contracts';
import { Keyring } from '@retinue/secrets';
import { conditionsOf, Store } from '@retinue/store';
import type { AgentRow } from '../agents/agents.entity.js';
import type { FileRow, SkillRow } from '../skills/skill-store.js';
import { runtimesByName } from './runtime-names.js';
import { awaitedSecrets, NO_SECRETS, storedSecrets, without, type SecretNames } from './secret-names.js';

export interface StoredAgent {
  row: AgentRow;
  grant: AgentGrant;
  isManaged: boolean;
  stored: SecretNames;
  awaited: SecretNames;
}

export type StoredSkill = SkillRow & { files: Pick<FileRow, 'path' | 'hash' | 'size' | 'executable'>[] };

export interface StoredImage {
  id: string;
  /** This is its path in an exported folder. */
  path: string;
  size: number;
}

/** Which agents a snapshot is to hold. With neither list, it holds all. */
export interface Scope {
  ids?: string[];
  names?: string[];
}

const agentsIn = ({ ids, names }: Scope, parameters: unknown[]): string =>
  `agents WHERE workspace_id = $1 ${conditionsOf({ 'id = ANY(?)': ids, 'name_key = ANY(?)': names?.map(nameKey) }, parameters)}`;

/** A workspace as one member sees it, read in a few queries however large it is. */
export interface Snapshot {
  actor: Member;
  /** Those that the member sees, archived or not, by the key of their name. */
  agents: Map<string, StoredAgent>;
  /** The others, whose names are taken and whose skills are in use all the same. */
  unseen: AgentRow[];
  /** Skills are keyed by id. */
  skills: Map<string, StoredSkill>;
  /** Images are keyed by `avatar_url`. */
  images: Map<string, StoredImage>;
  runtimes: Runtime[];
  namedRuntimes: Map<string, Runtime[]>;
  members: WorkspaceMember[];
  /** The id of each library server, by name. */
  library: Map<string, string>;
}

/** Named by content, so that agents share a picture and a diff shows when it is another. */
export const imagePath = (hash: string, mediaType: string): string =>
  `avatars/${hash.slice(0, 16)}.${mediaType.replace('image/', '')}`;

export async function libraryOf(bus: Bus, actor: Member): Promise<Snapshot['library']> {
  const servers = await allPages((paging) =>
    bus.call(listMcpServers, { ...paging, workspace_id: actor.workspace_id }, actor),
  );
  return new Map(servers.map(({ name, id }) => [name, id]));
}

@Injectable()
export class Snapshots {
  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly keyring: Keyring,
  ) {}

  async take(actor: Member, scope: Scope): Promise<Snapshot> {
    const [agents, skills, images, runtimes, members, library] = await Promise.all([
      this.agents(actor, scope),
      this.skills(actor),
      this.images(actor, scope),
      allPages((paging) => this.bus.call(listRuntimes, { ...paging, workspace_id: actor.workspace_id }, actor)),
      allPages((paging) => this.bus.call(listMembers, { ...paging, workspace_id: actor.workspace_id }, actor)),
      libraryOf(this.bus, actor),
    ]);
    return { actor, ...agents, skills, images, runtimes, namedRuntimes: runtimesByName(runtimes), members, library };
  }

  private async agents(actor: Member, scope: Scope): Promise<Pick<Snapshot, 'agents' | 'unseen'>> {
    const parameters = [actor.workspace_id];
    const rows = await this.store.query<AgentRow>(
      `SELECT * FROM ${agentsIn(scope, parameters)} ORDER BY name_key`,
      parameters,
    );
    const visible = await this.bus.ask(visibleGrants, { actor, agent_ids: rows.map(({ id }) => id) });
    const grants = new Map(visible.map((grant) => [grant.agent_id, grant]));
    const seen = rows.filter(({ id }) => grants.has(id));
    const [stored, awaited] = await Promise.all([
      storedSecrets(this.bus, this.keyring, seen),
      awaitedSecrets(this.store, [...grants.keys()]),
    ]);
    const agents = seen.map((row, index): [string, StoredAgent] => {
      const grant = grants.get(row.id)!;
      return [
        nameKey(row.name),
        {
          row,
          grant,
          isManaged: manages(actor, grant.owner_id),
          stored: stored[index]!,
          awaited: without(awaited.get(row.id) ?? NO_SECRETS, stored[index]!),
        },
      ];
    });
    return { agents: new Map(agents), unseen: rows.filter(({ id }) => !grants.has(id)) };
  }

  private async skills({ workspace_id }: Member): Promise<Snapshot['skills']> {
    const skills = await this.store.query<StoredSkill>(
      `SELECT s.*, (SELECT coalesce(json_agg(f), '[]') FROM (SELECT path, hash, size, executable FROM skill_files WHERE skill_id = s.id) f) AS files
       FROM skills s WHERE workspace_id = $1 ORDER BY name_key`,
      [workspace_id],
    );
    return new Map(skills.map((skill) => [skill.id, skill]));
  }

  private async images({ workspace_id }: Member, scope: Scope): Promise<Snapshot['images']> {
    const prefix = getAvatar.path.replace('{workspace_id}', workspace_id).replace('{avatar_id}', '');
    const parameters = [workspace_id, prefix];
    const images = await this.store.query<{ id: string; media_type: string; hash: string; size: number }>(
      `SELECT id, media_type, encode(sha256(content), 'hex') AS hash, length(content) AS size FROM avatars
       WHERE workspace_id = $1 AND $2 || id IN (SELECT avatar_url FROM ${agentsIn(scope, parameters)})`,
      parameters,
    );
    return new Map(
      images.map(({ id, media_type, hash, size }) => [prefix + id, { id, size, path: imagePath(hash, media_type) }]),
    );
  }
}
