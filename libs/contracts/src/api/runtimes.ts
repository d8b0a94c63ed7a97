import { InWorkspace, PagedInWorkspace, pageOf } from '../common.js';
import { operationsOf } from '../operation.js';
import { Field, id, message, Nullable, oneOf, Optional, text, time } from '../schema/index.js';

const { call } = operationsOf('run-scheduler', 'Runtimes');

export const ISOLATIONS = ['bubblewrap', 'sandbox-exec', 'none', 'unavailable'] as const;
export type Isolation = (typeof ISOLATIONS)[number];

export class RuntimeMetadata {
  @Optional(text({ max: 100 }), "The tool's version, if it could be read.") version?: string;
  @Field(oneOf(ISOLATIONS)) isolation!: Isolation;
  @Optional(text({ max: 2_000 }), 'Why runs here will be refused, and how to mend it.') problem?: string;
}

const visibility = oneOf(['private', 'public']);

export class Runtime {
  @Field(id()) id!: string;
  @Field(id()) workspace_id!: string;
  @Field(id()) machine_id!: string;
  @Field(text()) daemon_id!: string;
  @Field(text()) name!: string;
  @Field(text(), 'The coding tool.') provider!: string;
  @Field(oneOf(['local', 'cloud'])) runtime_mode!: 'local' | 'cloud';
  @Field(oneOf(['online', 'offline'])) status!: 'online' | 'offline';
  @Field(visibility, 'Only its owner may put an agent on a private runtime.') visibility!: 'private' | 'public';
  @Field(id()) owner_id!: string;
  @Field(text()) device_info!: string;
  @Field(message(RuntimeMetadata)) metadata!: RuntimeMetadata;
  @Nullable(time()) last_seen_at!: string | null;
  @Field(time()) created_at!: string;
  @Field(time()) updated_at!: string;
}

export const listRuntimes = call('listRuntimes', {
  summary: "List a workspace's runtimes",
  route: 'GET /workspaces/{workspace_id}/runtimes',
  who: 'member',
  input: PagedInWorkspace,
  output: pageOf(Runtime),
});

export class RuntimeRef extends InWorkspace {
  @Field(id()) runtime_id!: string;
}

export class SetRuntimeVisibility extends RuntimeRef {
  @Field(visibility) visibility!: 'private' | 'public';
}

export const setRuntimeVisibility = call('setRuntimeVisibility', {
  summary: 'Open a runtime of yours to all members, or close it again',
  route: 'PUT /workspaces/{workspace_id}/runtimes/{runtime_id}/visibility',
  who: 'member',
  input: SetRuntimeVisibility,
  output: Runtime,
  errors: ['runtime_not_found'],
});
