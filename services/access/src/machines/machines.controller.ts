import { randomUUID } from 'node:crypto';
import { Controller } from '@nestjs/common';
import { Answers, Handles } from '@retinue/bus';
import {
  allowed,
  causedBy,
  DEFAULT_PAGE_SIZE,
  describeMachine,
  enrolCloudMachine,
  enrolMachine,
  isAdmin,
  listMachines,
  manages,
  RetinueError,
  revokeMachine,
  toPage,
  type Cause,
  type EnrolCloudMachine,
  type EnrolledMachine,
  type EnrolMachine,
  type Machine,
  type MachineRef,
  type Member,
  type PagedInWorkspace,
  type QueryInput,
} from '@retinue/contracts';
import { hashToken } from '@retinue/secrets';
import { insertIfNew, InTheFuture, Store, type Transaction } from '@retinue/store';
import { IsNull, MoreThan, Or } from 'typeorm';
import { lockRole } from '../workspaces/role-lock.js';
import { CredentialIssuer } from './credential-issuer.js';
import { EnrolmentRow } from './enrolment.entity.js';
import { lockMachinesIn, machinesIn, replaceKey, unenrol } from './enrolments.js';
import { JoinTokenRow } from './join-token.entity.js';
import type { MachineRow } from './machine.entity.js';
import { addOrRenameMachine, machineWithWorkspaces } from './machines.queries.js';

/** A cloud machine is the workspace's, and whoever made its join token may be an admin no longer. */
const mayRevoke = (actor: Member, { mode, owner_id }: MachineRow): boolean =>
  mode === 'cloud' ? isAdmin(actor) : manages(actor, owner_id);

const unknownJoinToken = () => new RetinueError('unauthenticated', 'This join token is unknown, expired or revoked.');

/** A revocation waits for the commit, so no machine is enrolled after it has returned. */
async function holdJoinToken(transaction: Transaction, id: string): Promise<void> {
  const held = await transaction.manager.findOne(JoinTokenRow, { where: { id }, lock: { mode: 'pessimistic_read' } });
  if (!held) throw unknownJoinToken();
}

@Controller()
export class MachinesController {
  constructor(
    private readonly store: Store,
    private readonly issuer: CredentialIssuer,
  ) {}

  @Handles(enrolMachine)
  enrolOwn(input: EnrolMachine, actor: Member) {
    return this.enrol({ ...input, mode: 'local', owner_id: actor.user_id }, causedBy(actor));
  }

  @Handles(enrolCloudMachine)
  async enrolCloud(input: EnrolCloudMachine) {
    const token = await this.store.manager.findOneBy(JoinTokenRow, {
      hash: hashToken(input.join_token),
      expires_at: Or(IsNull(), InTheFuture()),
    });
    if (!token) throw unknownJoinToken();
    return this.enrol(
      { ...input, mode: 'cloud', owner_id: token.created_by },
      { workspace_id: token.workspace_id },
      token.id,
    );
  }

  @Handles(listMachines)
  async list({ workspace_id, cursor = '0', limit = DEFAULT_PAGE_SIZE }: PagedInWorkspace, actor: Member) {
    const rows = await machinesIn(this.store, workspace_id, { position: MoreThan(cursor) })
      .orderBy('m.position')
      .limit(limit + 1)
      .getMany();
    return toPage(
      rows.map((row) => ({ ...row, can: allowed({ revoke: mayRevoke(actor, row) }) })),
      limit,
    );
  }

  @Handles(revokeMachine)
  async revoke({ workspace_id, machine_id }: MachineRef, actor: Member) {
    const revoked = await this.store.transaction(async (transaction) => {
      const [machine] = await lockMachinesIn(transaction, workspace_id, { id: machine_id });
      if (!machine) throw new RetinueError('machine_not_found', 'No such machine is enrolled in this workspace.');
      if (!mayRevoke(actor, machine))
        throw new RetinueError('forbidden', "Only admins, and a local machine's owner, can revoke it.");
      await unenrol(transaction, [machine], causedBy(actor));
      return machine;
    });
    await this.issuer.announceNewRevocations();
    return revoked;
  }

  @Answers(describeMachine)
  describe({ machine_id }: QueryInput<typeof describeMachine>) {
    return machineWithWorkspaces(this.store, machine_id);
  }

  private async enrol(
    { daemon_id, name, mode, owner_id }: Omit<Machine, 'id' | 'created_at'>,
    cause: Cause,
    join_token_id: string | null = null,
  ): Promise<EnrolledMachine> {
    // A join token can never name, and so take over, a person's own machine or another workspace's.
    const namespace = mode === 'cloud' ? cause.workspace_id : owner_id;
    const enrolled = await this.store.transaction(async (transaction) => {
      if (cause.actor?.kind === 'member') await lockRole(transaction, cause.actor, 'member');
      if (join_token_id) await holdJoinToken(transaction, join_token_id);
      const machine = await addOrRenameMachine(transaction, {
        id: randomUUID(),
        namespace,
        daemon_id,
        name,
        mode,
        owner_id,
      });
      const { publicKey, credentials } = await this.issuer.authority.machineUser(machine.id);
      await replaceKey(transaction, machine, publicKey);
      await insertIfNew(transaction, EnrolmentRow, { machine_id: machine.id, workspace_id: cause.workspace_id });
      transaction.emit('machine.enrolled', cause, { machine_id: machine.id, name, join_token_id });
      return { ...machine, credentials };
    });
    await this.issuer.announceNewRevocations();
    return enrolled;
  }
}
