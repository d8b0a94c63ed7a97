import type { Cause } from '@retinue/contracts';
import type { Sql, Transaction } from '@retinue/store';
import type { FindOptionsWhere } from 'typeorm';
import { EnrolmentRow } from './enrolment.entity.js';
import { MachineRow } from './machine.entity.js';
import { RevokedKeyRow } from './revoked-key.entity.js';

export const machinesIn = ({ manager }: Sql, workspace_id: string, where: FindOptionsWhere<MachineRow>) =>
  manager
    .createQueryBuilder(MachineRow, 'm')
    .innerJoin(EnrolmentRow, 'e', 'e.machine_id = m.id AND e.workspace_id = :workspace_id', { workspace_id })
    .where(where);

/** Locks the machines and their enrolments, so that one which another call has just taken out is not returned. */
export const lockMachinesIn = (
  transaction: Transaction,
  workspaceId: string,
  where: FindOptionsWhere<MachineRow> = {},
) => machinesIn(transaction, workspaceId, where).setLock('pessimistic_write').getMany();

export async function replaceKey(
  transaction: Transaction,
  machine: MachineRow,
  publicKey: string | null,
): Promise<void> {
  if (machine.public_key) await transaction.manager.insert(RevokedKeyRow, { public_key: machine.public_key });
  await transaction.manager.update(MachineRow, { id: machine.id }, { public_key: publicKey });
}

/** Takes locked machines out of a workspace. One that is left in none loses its key, which NATS must then be told. */
export async function unenrol(transaction: Transaction, machines: MachineRow[], cause: Cause): Promise<void> {
  for (const machine of machines) {
    await transaction.manager.delete(EnrolmentRow, { machine_id: machine.id, workspace_id: cause.workspace_id });
    const elsewhere = await transaction.manager.existsBy(EnrolmentRow, { machine_id: machine.id });
    if (!elsewhere) await replaceKey(transaction, machine, null);
    transaction.emit('machine.revoked', cause, { machine_id: machine.id, name: machine.name });
  }
}
