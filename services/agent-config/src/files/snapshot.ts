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
import { Store } from '@retinue/store';
import { Any } from 'typeorm';
import { AgentRow } from '../agents/agent.entity.js';
import type { SecretNames } from './awaited-secrets.entity.js';
import { runtimesByName } from './runtime-names.js';
import { awaitedSecrets, NO_SECRETS, storedSecrets, without } from './secret-names.js';
import { measureAvatars, skillsWithFiles, type StoredSkill } from './snapshot.queries.js';

export interface StoredAgent {
  row: AgentRow;
  grant: AgentGrant;
  isManaged: boolean;
  stored: SecretNames;
  awaited: SecretNames;
}

export interface StoredImage {
  id: string;
  /** This is its path in an exported folder. */
  path: string;
  size: number;
}

/** A scope says which agents a snapshot is to hold. With neither list, it holds all. */
export interface Scope {
  ids?: string[];
  names?: string[];
}

/** A snapshot is a workspace as one member sees it, read in a few queries however large it is. */
export interface Snapshot {
  actor: Member;
  /** The member sees these agents, archived or not. They are keyed by `name_key`. */
  agents: Map<string, StoredAgent>;
  /** The member does not see these, but their names are taken and their skills are in use all the same. */
  unseen: AgentRow[];
  /** Skills are keyed by id. */
  skills: Map<string, StoredSkill>;
  /** Images are keyed by `avatar_url`. */
  images: Map<string, StoredImage>;
  runtimes: Runtime[];
  namedRuntimes: Map<string, Runtime[]>;
  members: WorkspaceMember[];
  /** Library servers' ids are keyed by name. */
  library: Map<string, string>;
}

/** An image is named by its content, so that agents share a picture and a diff shows when it is another. */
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

  async take(actor: Member, { ids, names }: Scope): Promise<Snapshot> {
    const rows = await this.store.manager.find(AgentRow, {
      where: {
        workspace_id: actor.workspace_id,
        ...(ids && { id: Any(ids) }),
        ...(names && { name_key: Any(names.map(nameKey)) }),
      },
      order: { name_key: 'ASC' },
    });
    const [agents, skills, images, runtimes, members, library] = await Promise.all([
      this.agents(actor, rows),
      this.skills(actor),
      this.images(actor, rows),
      allPages((paging) => this.bus.call(listRuntimes, { ...paging, workspace_id: actor.workspace_id }, actor)),
      allPages((paging) => this.bus.call(listMembers, { ...paging, workspace_id: actor.workspace_id }, actor)),
      libraryOf(this.bus, actor),
    ]);
    return { actor, ...agents, skills, images, runtimes, namedRuntimes: runtimesByName(runtimes), members, library };
  }

  private async agents(actor: Member, rows: AgentRow[]): Promise<Pick<Snapshot, 'agents' | 'unseen'>> {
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
    const skills = await skillsWithFiles(this.store, workspace_id);
    return new Map(skills.map((skill) => [skill.id, skill]));
  }

  private async images({ workspace_id }: Member, agents: AgentRow[]): Promise<Snapshot['images']> {
    const prefix = getAvatar.path.replace('{workspace_id}', workspace_id).replace('{avatar_id}', '');
    const ids = agents.flatMap(({ avatar_url }) =>
      avatar_url.startsWith(prefix) ? avatar_url.slice(prefix.length) : [],
    );
    const images = await measureAvatars(this.store, workspace_id, ids);
    return new Map(
      images.map(({ id, media_type, hash, size }) => [prefix + id, { id, size, path: imagePath(hash, media_type) }]),
    );
  }
}
