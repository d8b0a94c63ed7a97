import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import {
  hasCode,
  isRecord,
  MAX_REPORT_RECORDS,
  parse,
  RunRecord,
  RunReport,
  type MessageBody,
} from '@retinue/contracts';
import { Batcher } from '@retinue/flow';
import { Store } from '@retinue/store';
import { capsOf } from '../budgets/caps.js';
import { Downlinks } from '../fleet/downlinks.js';
import { Uplinks } from '../fleet/uplinks.js';
import { readAgentStates } from '../runs/admission/admission.queries.js';
import { Ledger } from '../runs/ledger.js';
import type { LockedTask } from '../runs/ledger.queries.js';
import { applyReport, type TaskProgress } from '../runs/progress.js';
import { changeOf, type Change } from '../runs/status-changes.js';
import { insertMessages, type NewMessage } from './messages.queries.js';

/** Reports gather this long while several runs send them, since a commit costs much the same for five as for one. */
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

/** Only the machine that a task was dispatched to may report on it. */
const isAbout = ({ machineId, report }: Received, task: LockedTask): boolean =>
  report.task_id === task.id && machineId === task.machine_id;

function applyAll(task: LockedTask, received: Received[]): { change: Change; messages: NewMessage[] } | undefined {
  const own = received.filter((one) => isAbout(one, task));
  if (own.length === 0 || !task.holds_slot) return undefined;
  const bodies: MessageBody[] = [];
  let progress: TaskProgress = task;
  for (const { report } of own) {
    const applied = applyReport(progress, report);
    progress = applied.progress;
    bodies.push(...applied.messages);
  }
  if (task.is_erased) return { change: changeOf(task, { ...progress, message_count: 0 }), messages: [] };
  const messages = bodies.map((body, index) => ({ task_id: task.id, seq: task.message_count + index + 1, body }));
  return { change: changeOf(task, progress), messages };
}

/** Stores what daemons report, many runs to a commit, and acknowledges only what is committed. */
@Injectable()
export class Reports implements OnApplicationBootstrap {
  private readonly batcher = new Batcher<Received>((received) => this.commit(received), { max: 50, restMs: REST_MS });

  constructor(
    private readonly store: Store,
    private readonly ledger: Ledger,
    private readonly uplinks: Uplinks,
    private readonly downlinks: Downlinks,
  ) {}

  onApplicationBootstrap(): void {
    this.uplinks.listen('report', (machineId, payload) => this.batcher.add({ machineId, report: readReport(payload) }));
  }

  private async commit(received: Received[]): Promise<void> {
    const ids = received.map(({ report }) => report.task_id);
    const tasks = await this.ledger.update(ids, async (locked, transaction) => {
      const applied = locked.flatMap((task) => applyAll(task, received) ?? []);
      const messages = applied.flatMap((one) => one.messages);
      if (messages.length > 0) await insertMessages(transaction, messages);
      return applied.map(({ change }) => change);
    });
    await this.acknowledge(received, tasks);
  }

  /** A run under a budget learns with each acknowledgement what the others have left it. */
  private async acknowledge(received: Received[], tasks: LockedTask[]): Promise<void> {
    const meteredIds = tasks.filter(({ holds_slot, receipt }) => holds_slot && receipt?.caps).map((t) => t.agent_id);
    const metered = await readAgentStates(this.store, meteredIds);
    for (const one of received) {
      const task = tasks.find((candidate) => isAbout(one, candidate));
      const agent = task && metered.get(task.agent_id);
      this.downlinks.send(one.machineId, 'ack', {
        task_id: one.report.task_id,
        stored: task?.records_stored ?? 0,
        closed: !task?.holds_slot,
        caps: agent && (agent.budget ? capsOf(agent.budget, task.spent ?? undefined) : []),
      });
    }
  }
}
