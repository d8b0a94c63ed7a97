import { randomUUID } from 'node:crypto';
import { Controller } from '@nestjs/common';
import { Answers, Handles } from '@retinue/bus';
import {
  causedBy,
  DEFAULT_PAGE_SIZE,
  describeMachine,
  enrolMachine,
  listMachines,
  manages,
  RetinueError,
  revokeMachine,
  toPage,
  type EnrolledWorkspaces,
  type EnrolMachine,
  type Machine,
  type MachineRef,
  type Member,
  type PagedInWorkspace,
  type QueryInput,
} from '@retinue/contracts';
import { Store, type Transaction } from '@retinue/store';
import { CredentialIssuer } from './credential-issuer.js';

type MachineRow = Machine & { position: string; public_key: string | null };

const ENROLLED = 'SELECT m.* FROM machines m JOIN enrolments e ON e.machine_id = m.id WHERE e.workspace_id = $1';

async function replaceKey(transaction: Transaction, machine: MachineRow, publicKey: string | null): Promise<void> {
  if (machine.public_key)
    await transaction.query('INSERT INTO revoked_keys (public_key) VALUES ($1)', [machine.public_key]);
  await transaction.query('UPDATE machines SET public_key = $2 WHERE id = $1', [machine.id, publicKey]);
}

@Controller()
export class MachinesController {
  constructor(
    private readonly store: Store,
    private readonly issuer: CredentialIssuer,
  ) {}

  @Handles(enrolMachine)
  async enrol({ workspace_id, daemon_id, name }: EnrolMachine, actor: Member) {
    const enrolled = await this.store.transaction(async (transaction) => {
      const [machine] = (await transaction.query(
        `INSERT INTO machines (id, owner_id, daemon_id, name) VALUES ($1, $2, $3, $4)
         ON CONFLICT (owner_id, daemon_id) DO UPDATE SET name = excluded.name RETURNING *`,
        [randomUUID(), actor.user_id, daemon_id, name],
      )) as [MachineRow];
      const { publicKey, credentials } = await this.issuer.authority.machineUser(machine.id);
      await replaceKey(transaction, machine, publicKey);
      await transaction.query('INSERT INTO enrolments VALUES ($1, $2) ON CONFLICT DO NOTHING', [
        machine.id,
        workspace_id,
      ]);
      transaction.emit('machine.enrolled', causedBy(actor), { machine_id: machine.id, name });
      return { ...machine, credentials };
    });
    if (enrolled.public_key) await this.issuer.announceRevocations();
    return enrolled;
  }

  @Handles(listMachines)
  async list({ workspace_id, cursor = '0', limit = DEFAULT_PAGE_SIZE }: PagedInWorkspace) {
    const rows = await this.store.query<MachineRow>(`${ENROLLED} AND m.position > $2 ORDER BY m.position LIMIT $3`, [
      workspace_id,
      cursor,
      limit + 1,
    ]);
    return toPage(rows, limit);
  }

  @Handles(revokeMachine)
  async revoke({ workspace_id, machine_id }: MachineRef, actor: Member) {
    const revoked = await this.store.transaction(async (transaction) => {
      const [machine] = await transaction.query<MachineRow>(`${ENROLLED} AND m.id = $2 FOR UPDATE`, [
        workspace_id,
        machine_id,
      ]);
      if (!machine) throw new RetinueError('machine_not_found', 'No such machine is enrolled in this workspace.');
      if (!manages(actor, machine.owner_id))
        throw new RetinueError('forbidden', "Only a machine's owner and admins can revoke it.");
      await transaction.query('DELETE FROM enrolments WHERE machine_id = $1 AND workspace_id = $2', [
        machine_id,
        workspace_id,
      ]);
      const [elsewhere] = await transaction.query('SELECT FROM enrolments WHERE machine_id = $1', [machine_id]);
      if (!elsewhere) await replaceKey(transaction, machine, null);
      transaction.emit('machine.revoked', causedBy(actor), { machine_id, name: machine.name });
      return machine;
    });
    await this.issuer.announceRevocations();
    return revoked;
  }

  @Answers(describeMachine)
  async describe({ machine_id }: QueryInput<typeof describeMachine>) {
    const [machine] = await this.store.query<EnrolledWorkspaces>(
      `SELECT owner_id, daemon_id, array(SELECT workspace_id FROM enrolments WHERE machine_id = $1) AS workspace_ids
       FROM machines WHERE id = $1`,
      [machine_id],
    );
    return machine ?? null;
  }
}
