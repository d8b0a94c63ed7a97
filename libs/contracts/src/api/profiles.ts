import { IdempotencyKey, InWorkspace, PagedInWorkspace, pageOf } from '../common.js';
import { operationsOf } from '../operation.js';
import { bool, Field, id, list, Optional, text, time } from '../schema/index.js';

const { call } = operationsOf('run-scheduler', 'Profiles');

/** A wrapper or a fork of a known tool, which becomes a runtime on each computer whose owner allows it. */
export class RuntimeProfile {
  @Field(id()) id!: string;
  @Field(id()) workspace_id!: string;
  @Field(text()) display_name!: string;
  @Field(text(), 'The tool whose protocol and flags it has.') protocol_family!: string;
  @Field(text(), 'The program.') command_name!: string;
  @Field(list(text()), "They come before the launcher's own.") fixed_args!: string[];
  @Field(text()) description!: string;
  @Field(bool()) enabled!: boolean;
  @Field(id()) created_by!: string;
  @Field(time()) created_at!: string;
  @Field(time()) updated_at!: string;
}

const displayName = text({ min: 1, max: 100, trim: true });
const command = text({ min: 1, max: 4_000, trim: true });
const COMMAND_DOC = 'A program and its fixed arguments, split on quotes and escapes. No shell reads it.';

class ProfileSettings extends InWorkspace {
  @Optional(text({ max: 255 })) description?: string;
  @Optional(bool()) enabled?: boolean;
}

export class CreateProfile extends ProfileSettings {
  @Field(displayName) display_name!: string;
  @Field(text({ min: 1, max: 100 })) protocol_family!: string;
  @Field(command, COMMAND_DOC) command_name!: string;
  @IdempotencyKey() idempotency_key?: string;
}

export const createProfile = call('createProfile', {
  summary: 'Define a custom runtime profile',
  route: 'POST /workspaces/{workspace_id}/runtime-profiles',
  who: 'admin',
  creates: true,
  input: CreateProfile,
  output: RuntimeProfile,
  errors: ['profile_name_taken'],
});

export const listProfiles = call('listProfiles', {
  summary: "List a workspace's runtime profiles",
  route: 'GET /workspaces/{workspace_id}/runtime-profiles',
  who: 'member',
  input: PagedInWorkspace,
  output: pageOf(RuntimeProfile),
});

export class UpdateProfile extends ProfileSettings {
  @Field(id()) profile_id!: string;
  @Optional(displayName) display_name?: string;
  @Optional(command, `${COMMAND_DOC} Each computer's owner must then allow it again.`) command_name?: string;
}

export const updateProfile = call('updateProfile', {
  summary: 'Change a runtime profile',
  route: 'PATCH /workspaces/{workspace_id}/runtime-profiles/{profile_id}',
  who: 'admin',
  input: UpdateProfile,
  output: RuntimeProfile,
  errors: ['profile_not_found', 'profile_name_taken'],
});

export class ProfileRef extends InWorkspace {
  @Field(id()) profile_id!: string;
}

export const deleteProfile = call('deleteProfile', {
  summary: 'Delete a runtime profile. Its runtimes go offline',
  route: 'DELETE /workspaces/{workspace_id}/runtime-profiles/{profile_id}',
  who: 'admin',
  input: ProfileRef,
  output: RuntimeProfile,
  errors: ['profile_not_found'],
});
