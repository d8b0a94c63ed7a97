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
  type RuntimeProfile,
  type UpdateProfile,
} from '@retinue/contracts';
import { claimId, Store, violates, type Transaction } from '@retinue/store';
import { readProfileCommand } from './profile-command.js';

type ProfileRow = RuntimeProfile & { position: string; fingerprint: string };

const nameTaken = (name: string): RetinueError =>
  new RetinueError('profile_name_taken', `This workspace already has a profile named "${name}".`);

async function lock(transaction: Transaction, { workspace_id, profile_id }: ProfileRef): Promise<ProfileRow> {
  const [profile] = await transaction.query<ProfileRow>(
    'SELECT * FROM profiles WHERE id = $1 AND workspace_id = $2 FOR UPDATE',
    [profile_id, workspace_id],
  );
  if (!profile) throw new RetinueError('profile_not_found', 'This workspace has no such runtime profile.');
  return profile;
}

/** Has machines register again at their next heartbeat. With `withdraw`, the profile's runtimes go offline now. */
async function reconsider(transaction: Transaction, profileId: string, withdraw: boolean): Promise<void> {
  await transaction.query('UPDATE machines SET fingerprint = NULL WHERE $1 = ANY(profile_ids)', [profileId]);
  if (withdraw)
    await transaction.query(
      'UPDATE runtimes SET offline_since = now() WHERE profile_id = $1 AND offline_since IS NULL',
      [profileId],
    );
}

@Controller()
export class ProfilesController {
  constructor(private readonly store: Store) {}

  @Handles(createProfile)
  async create(input: CreateProfile, actor: Member) {
    const { workspace_id, display_name, description = '', enabled = true } = input;
    const command = readProfileCommand(input.protocol_family, input.command_name);
    const { id } = await claimId(this.store, createProfile, input, actor);
    return this.store.transaction(async (transaction) => {
      const [added] = await transaction.query(
        `INSERT INTO profiles (id, workspace_id, display_name, description, enabled, created_by, protocol_family, command_name, fixed_args, fingerprint)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) ON CONFLICT DO NOTHING RETURNING 1`,
        [
          id,
          workspace_id,
          display_name,
          description,
          enabled,
          actor.user_id,
          command.protocol_family,
          command.command_name,
          command.fixed_args,
          profileFingerprint(command),
        ],
      );
      if (added) transaction.emit('profile.created', causedBy(actor), { profile_id: id, name: display_name });
      const [profile] = await transaction.query<ProfileRow>('SELECT * FROM profiles WHERE id = $1', [id]);
      return profile ?? Promise.reject(nameTaken(display_name));
    });
  }

  @Handles(listProfiles)
  async list({ workspace_id, cursor = '0', limit = DEFAULT_PAGE_SIZE }: PagedInWorkspace) {
    const rows = await this.store.query<ProfileRow>(
      'SELECT * FROM profiles WHERE workspace_id = $1 AND position > $2 ORDER BY position LIMIT $3',
      [workspace_id, cursor, limit + 1],
    );
    return toPage(rows, limit);
  }

  @Handles(updateProfile)
  update({ workspace_id, profile_id, ...changes }: UpdateProfile, actor: Member) {
    return this.store.transaction(async (transaction) => {
      const before = await lock(transaction, { workspace_id, profile_id });
      const {
        display_name = before.display_name,
        description = before.description,
        enabled = before.enabled,
      } = changes;
      const command =
        changes.command_name === undefined ? before : readProfileCommand(before.protocol_family, changes.command_name);
      const fingerprint = profileFingerprint(command);
      const [after] = await transaction
        .query<ProfileRow>(
          `UPDATE profiles SET display_name = $2, description = $3, enabled = $4, command_name = $5, fixed_args = $6, fingerprint = $7,
             updated_at = now() WHERE id = $1 RETURNING *`,
          [profile_id, display_name, description, enabled, command.command_name, command.fixed_args, fingerprint],
        )
        .catch((error: unknown) => Promise.reject(violates(error, 'profile_name') ? nameTaken(display_name) : error));
      await reconsider(transaction, profile_id, !enabled || fingerprint !== before.fingerprint);
      transaction.emit('profile.updated', causedBy(actor), { profile_id, fields: Object.keys(changes) });
      return after!;
    });
  }

  @Handles(deleteProfile)
  delete(input: ProfileRef, actor: Member) {
    return this.store.transaction(async (transaction) => {
      const profile = await lock(transaction, input);
      await transaction.query('DELETE FROM profiles WHERE id = $1', [profile.id]);
      await reconsider(transaction, profile.id, true);
      transaction.emit('profile.deleted', causedBy(actor), { profile_id: profile.id, name: profile.display_name });
      return profile;
    });
  }
}
