import { InWorkspace, PagedInWorkspace, pageOf } from '../common.js';
import { operationsOf } from '../operation.js';
import { Field, id, text, time } from '../schema/index.js';

const { call } = operationsOf('access', 'Machines');

export class Machine {
  @Field(id()) id!: string;
  @Field(text()) daemon_id!: string;
  @Field(text()) name!: string;
  @Field(id()) owner_id!: string;
  @Field(time()) created_at!: string;
}

export class EnrolledMachine extends Machine {
  @Field(text(), "A NATS credentials file, limited to this machine's subjects. Shown this once.") credentials!: string;
}

export class EnrolMachine extends InWorkspace {
  @Field(text({ min: 1, max: 100, trim: true }), 'Stable for the computer.') daemon_id!: string;
  @Field(text({ min: 1, max: 100, trim: true })) name!: string;
}

export const enrolMachine = call('enrolMachine', {
  summary: 'Enrol a computer of yours. Enrolling it again adds the workspace and replaces its credential',
  route: 'POST /workspaces/{workspace_id}/machines',
  who: 'member',
  creates: true,
  input: EnrolMachine,
  output: EnrolledMachine,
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
