import { Injectable } from '@nestjs/common';
import {
  hasCode,
  isRecord,
  parse,
  RunRecord,
  RunReport,
  MAX_REPORT_RECORDS,
  type MessageBody,
} from '@retinue/contracts';
import { Batcher } from '@retinue/flow';
import { Store } from '@retinue/store';
import { capsOf } from '../budgets/caps.js';
import { readBudgetStatuses } from '../budgets/spending.js';
import { Ledger, type LockedTask } from '../tasks/ledger.js';
import { applyReport, type Step } from '../tasks/progress.js';
import { Downlinks } from './downlinks.js';

/** While several runs report at once. A commit and its viewers' reads cost much the same for five reports as for one. */
const REST_MS = 3;

interface Received {
  machineId: string;
  report: RunReport;
}

/** Refusing a bad record would have its daemon resend it for ever, so a notice takes its place. */
function readRecord(record: unknown): RunRecord {
  try {
    return parse(RunRecord, record);
  } catch (error) {
    if (!hasCode(error, 'invalid_input')) throw error;
    const content = `The daemon sent a record that could not be read: ${error.message.toWellFormed().replaceAll('\0', '')}.`;
    return isRecord(record) && 'ended' in record
      ? { ended: { status: 'failed', error: content } }
      : { message: { type: 'error', content } };
  }
}

function readReport(payload: unknown): RunReport {
  const records = isRecord(payload) && Array.isArray(payload.records) ? payload.records : [];
  const report = parse(RunReport, { ...(payload as object), records: [] });
  report.records = records.slice(0, MAX_REPORT_RECORDS).map(readRecord);
  return report;
}

function applyAll(task: LockedTask, received: Received[]): Step | undefined {
  const own = received.filter(({ machineId, report }) => report.task_id === task.id && machineId === task.machine_id);
  if (own.length === 0 || !task.holds_slot) return undefined;
  const messages: MessageBody[] = [];
  let progress: Step['progress'] = task;
  for (const { report } of own) {
    const step = applyReport(progress, report);
    progress = step.progress;
    messages.push(...(step.messages ?? []));
  }
  return task.is_erased ? { progress: { ...progress, message_count: 0 } } : { progress, messages };
}

/** Stores what daemons report, many runs to a commit, and acknowledges only what is committed. */
@Injectable()
export class Reports {
  private readonly batcher = new Batcher<Received>((received) => this.store(received), { max: 50, restMs: REST_MS });

  constructor(
    private readonly database: Store,
    private readonly ledger: Ledger,
    private readonly downlinks: Downlinks,
  ) {}

  receive(machineId: string, payload: unknown): Promise<void> {
    return this.batcher.add({ machineId, report: readReport(payload) });
  }

  private async store(received: Received[]): Promise<void> {
    const ids = received.map(({ report }) => report.task_id);
    const tasks = await this.ledger.advance(['t.id = ANY($1)', [ids]], (task) => applyAll(task, received));
    // A run under a budget learns with each acknowledgement what the others have left it.
    const metered = tasks.filter(({ holds_slot, receipt }) => holds_slot && receipt?.caps);
    const budgetStatuses = await readBudgetStatuses(
      this.database,
      metered.map(({ agent_id }) => agent_id),
    );
    for (const {
      machineId,
      report: { task_id },
    } of received) {
      const task = tasks.find(({ id, machine_id }) => id === task_id && machine_id === machineId);
      const budgetStatus = task && budgetStatuses.get(task.agent_id);
      this.downlinks.send(machineId, 'ack', {
        task_id,
        stored: task?.records_stored ?? 0,
        closed: !task?.holds_slot,
        caps: budgetStatus && capsOf(budgetStatus, task.spent ?? undefined),
      });
    }
  }
}
