import { Controller } from '@nestjs/common';
import { Handles } from '@retinue/bus';
import {
  causedBy,
  createProfile,
  DEFAULT_PAGE_SIZE,
  deleteProfile,
  listProfiles,
  profileFingerprint,
  RetinueError,
  toPage,
  updateProfile,
  type CreateProfile,
  type Member,
  type PagedInWorkspace,
  type ProfileRef,
  type UpdateProfile,
} from '@retinue/contracts';
import { claimId, insertIfNew, Store, violates, type Sql } from '@retinue/store';
import { ArrayContains, IsNull, MoreThan } from 'typeorm';
import { MachineRow, ProfileRow, RuntimeRow } from './fleet.entity.js';
import { readProfileCommand } from './profile-command.js';

const nameTaken = (name: string): RetinueError =>
  new RetinueError('profile_name_taken', `This workspace already has a profile named "${name}".`);

async function lock({ manager }: Sql, { workspace_id, profile_id: id }: ProfileRef): Promise<ProfileRow> {
  const lock = { mode: 'pessimistic_write' } as const;
  const profile = await manager.findOne(ProfileRow, { where: { id, workspace_id }, lock });
  if (!profile) throw new RetinueError('profile_not_found', 'This workspace has no such runtime profile.');
  return profile;
}

/** Has machines register again at their next heartbeat. With `withdraw`, the profile's runtimes go offline now. */
async function reconsider({ manager }: Sql, profile_id: string, withdraw: boolean): Promise<void> {
  await manager.update(MachineRow, { profile_ids: ArrayContains([profile_id]) }, { fingerprint: null });
  if (withdraw)
    await manager.update(RuntimeRow, { profile_id, offline_since: IsNull() }, { offline_since: () => 'now()' });
}

@Controller()
export class ProfilesController {
  constructor(private readonly store: Store) {}

  @Handles(createProfile)
  async create(input: CreateProfile, actor: Member) {
    const { workspace_id, display_name, description = '', enabled = true } = input;
    const command = readProfileCommand(input.protocol_family, input.command_name);
    const { id } = claimId(input);
    const profile = { ...command, id, workspace_id, display_name, description, enabled, created_by: actor.user_id };
    return this.store.transaction(async (transaction) => {
      if (await insertIfNew(transaction, ProfileRow, { ...profile, fingerprint: profileFingerprint(command) }))
        transaction.emit('profile.created', causedBy(actor), { profile_id: id, name: display_name });
      return (await transaction.manager.findOneBy(ProfileRow, { id })) ?? Promise.reject(nameTaken(display_name));
    });
  }

  @Handles(listProfiles)
  async list({ workspace_id, cursor = '0', limit = DEFAULT_PAGE_SIZE }: PagedInWorkspace) {
    const profiles = await this.store.manager.find(ProfileRow, {
      where: { workspace_id, position: MoreThan(cursor) },
      order: { position: 'ASC' },
      take: limit + 1,
    });
    return toPage(profiles, limit);
  }

  @Handles(updateProfile)
  update({ workspace_id, profile_id, ...changes }: UpdateProfile, actor: Member) {
    return this.store.transaction(async (transaction) => {
      const { manager } = transaction;
      const before = await lock(transaction, { workspace_id, profile_id });
      const {
        display_name = before.display_name,
        description = before.description,
        enabled = before.enabled,
      } = changes;
      const command =
        changes.command_name === undefined ? before : readProfileCommand(before.protocol_family, changes.command_name);
      const { command_name, fixed_args } = command;
      const fingerprint = profileFingerprint(command);
      const after = { display_name, description, enabled, command_name, fixed_args, fingerprint };
      await manager
        .update(ProfileRow, { id: profile_id }, { ...after, updated_at: () => 'now()' })
        .catch((error: unknown) => Promise.reject(violates(error, 'profile_name') ? nameTaken(display_name) : error));
      await reconsider(transaction, profile_id, !enabled || fingerprint !== before.fingerprint);
      transaction.emit('profile.updated', causedBy(actor), { profile_id, fields: Object.keys(changes) });
      return manager.findOneByOrFail(ProfileRow, { id: profile_id });
    });
  }

  @Handles(deleteProfile)
  delete(input: ProfileRef, actor: Member) {
    return this.store.transaction(async (transaction) => {
      const profile = await lock(transaction, input);
      await transaction.manager.delete(ProfileRow, { id: profile.id });
      await reconsider(transaction, profile.id, true);
      transaction.emit('profile.deleted', causedBy(actor), { profile_id: profile.id, name: profile.display_name });
      return profile;
    });
  }
}
