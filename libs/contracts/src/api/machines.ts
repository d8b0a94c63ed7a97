import { Can, IdempotencyKey, InWorkspace, listOf, PagedInWorkspace, pageOf } from '../common.js';
import { operationsOf } from '../operation.js';
import { Field, id, Nullable, oneOf, text, time } from '../schema/index.js';
import { RUNTIME_MODES, type RuntimeMode } from './runtimes.js';

const { call } = operationsOf('access', 'Machines');

const label = text({ min: 1, max: 100, trim: true });

export class Machine {
  @Field(id()) id!: string;
  @Field(text()) daemon_id!: string;
  @Field(text()) name!: string;
  @Field(oneOf(RUNTIME_MODES)) mode!: RuntimeMode;
  @Field(id(), 'For a cloud machine, the admin who made its join token.') owner_id!: string;
  @Field(time()) created_at!: string;
  @Can(['revoke']) can?: 'revoke'[];
}

export class EnrolledMachine extends Machine {
  @Field(text(), "A NATS credentials file, limited to this machine's subjects. Shown this once.") credentials!: string;
}

export class EnrolMachine extends InWorkspace {
  @Field(label, 'Stable for the computer.') daemon_id!: string;
  @Field(label) name!: string;
  @IdempotencyKey() idempotency_key?: string;
}

export const enrolMachine = call('enrolMachine', {
  summary: 'Enrol a computer of yours. Enrolling it again adds the workspace and replaces its credential',
  route: 'POST /workspaces/{workspace_id}/machines',
  who: 'member',
  showsOnce: 'credential of machine',
  creates: true,
  input: EnrolMachine,
  output: EnrolledMachine,
  errors: ['already_created'],
});

export const listMachines = call('listMachines', {
  summary: 'List the computers enrolled in a workspace',
  route: 'GET /workspaces/{workspace_id}/machines',
  who: 'member',
  input: PagedInWorkspace,
  output: pageOf(Machine),
});

export class MachineRef extends InWorkspace {
  @Field(id()) machine_id!: string;
}

export const revokeMachine = call('revokeMachine', {
  summary: 'Take a computer out of a workspace. If that was its last, its credential stops working at once',
  route: 'DELETE /workspaces/{workspace_id}/machines/{machine_id}',
  who: 'member',
  input: MachineRef,
  output: Machine,
  errors: ['machine_not_found'],
});

export class JoinToken {
  @Field(id()) id!: string;
  @Field(text()) name!: string;
  @Field(id()) created_by!: string;
  @Nullable(time(), 'It ends with the token that made it. One from the console never expires.') expires_at!: string | null;
  @Field(time()) created_at!: string;
}

export class NewJoinToken extends JoinToken {
  @Field(text(), 'Shown this once.') token!: string;
}

export class CreateJoinToken extends InWorkspace {
  @Field(label) name!: string;
  @IdempotencyKey() idempotency_key?: string;
}

export const createJoinToken = call('createJoinToken', {
  summary: 'Create a token that enrols cloud runtimes for the whole workspace',
  route: 'POST /workspaces/{workspace_id}/join-tokens',
  who: 'admin',
  showsOnce: 'join token',
  creates: true,
  input: CreateJoinToken,
  output: NewJoinToken,
  errors: ['already_created'],
});

export const listJoinTokens = call('listJoinTokens', {
  summary: "List a workspace's join tokens",
  route: 'GET /workspaces/{workspace_id}/join-tokens',
  who: 'admin',
  input: InWorkspace,
  output: listOf(JoinToken),
});

export class JoinTokenRef extends InWorkspace {
  @Field(id()) token_id!: string;
}

export const revokeJoinToken = call('revokeJoinToken', {
  summary: 'Revoke a join token. Machines that it has enrolled stay',
  route: 'DELETE /workspaces/{workspace_id}/join-tokens/{token_id}',
  who: 'admin',
  input: JoinTokenRef,
  output: JoinToken,
  errors: ['token_not_found'],
});

export class EnrolCloudMachine {
  @Field(text({ min: 1, max: 200, trim: true })) join_token!: string;
  @Field(label, 'Stable for the container or pod.') daemon_id!: string;
  @Field(label) name!: string;
  @IdempotencyKey() idempotency_key?: string;
}

export const enrolCloudMachine = call('enrolCloudMachine', {
  summary: 'Enrol a cloud runtime with a join token',
  route: 'POST /cloud-machines',
  who: 'anyone',
  showsOnce: 'credential of machine',
  creates: true,
  input: EnrolCloudMachine,
  output: EnrolledMachine,
  errors: ['unauthenticated', 'already_created'],
});
