import { Controller } from '@nestjs/common';
import { Handles } from '@retinue/bus';
import { verifyAudit, type AuditVerification, type VerifyAudit } from '@retinue/contracts';
import { Store } from '@retinue/store';
import { Between } from 'typeorm';
import { AuditSettings } from '../settings.js';
import { readHead, recordsBetween } from './chain.queries.js';
import { RecordRow } from './record.entity.js';
import { hashOf, sealOf } from './signatures.js';

const RECORDS_PER_CALL = 10_000;

@Controller()
export class VerificationController {
  constructor(
    private readonly store: Store,
    private readonly settings: AuditSettings,
  ) {}

  @Handles(verifyAudit)
  async verify({ workspace_id, after = 0 }: VerifyAudit): Promise<AuditVerification> {
    // The head is read first: records that are added meanwhile lie beyond it, and are left for next time.
    const head = await readHead(this.store, workspace_id);
    const records = await recordsBetween(this.store, workspace_id, {
      from: after || Number.MIN_SAFE_INTEGER,
      to: head?.seq ?? 0,
      limit: RECORDS_PER_CALL,
    });
    let checked = after;
    let hash = after > 0 && Number(records[0]?.seq) === after ? records.shift()!.hash : '';
    const fault = (problem: string): AuditVerification => ({ valid: false, complete: true, checked, hash, problem });

    if (!head) return fault('The log is missing, or has yet to receive its first record.');
    if (head.seal !== sealOf(this.settings.audit_key, head))
      return fault("The log's head, which says where it ends, has been altered.");
    for (const record of records) {
      const seq = Number(record.seq);
      if (seq !== checked + 1) return fault(`Record ${checked + 1} is missing.`);
      if (record.hash !== hashOf(this.settings.audit_key, { ...record, seq }, hash))
        return fault(`Record ${seq} has been altered, or is out of place.`);
      [checked, hash] = [seq, record.hash];
    }
    if (checked < head.seq)
      return records.length >= RECORDS_PER_CALL - 1
        ? { valid: true, complete: false, checked, hash }
        : fault(`Record ${checked + 1} is missing.`);
    if (hash !== head.hash || head.last !== head.seq) return fault('The log does not end where its head says.');
    // A log that was emptied starts a sound chain again. Events can overtake each other, so this need not be record 1.
    const hasBeginning = await this.store.manager.existsBy(RecordRow, {
      workspace_id,
      seq: Between('1', String(checked)),
      action: 'workspace.created',
    });
    if (!hasBeginning) return fault("The log's beginning is missing: it has no record of the workspace's creation.");
    return { valid: true, complete: true, checked, hash };
  }
}
