import { Injectable } from '@nestjs/common';
import { Bus } from '@retinue/bus';
import { describeAgents, findRuntime, hasCode, namePeople, UUID } from '@retinue/contracts';
import { Store } from '@retinue/store';
import { loggedNames } from './log.queries.js';
import type { RecordRow } from './record.entity.js';

type Named = { id: string; name: string };

const IS_ID = new RegExp(`^${UUID}$`);
/** A refused request names whatever agent its caller typed, so ids under other keys are never looked up as people's. */
const PERSON_KEY = /(^|_)(user|member|owner|assignee|actor|originator)_ids?$/;
const AGENT_KEY = /^((agent|leader|member|assignee|actor)_id|copied_from)$/;
const RUNTIME_KEY = /^runtime_ids?$/;

function idsIn(records: RecordRow[], keys = /./): string[] {
  const entries = records.flatMap(({ details, actor_id, originator_id, agent_id }) => [
    ...Object.entries({ actor_id, originator_id, agent_id }),
    ...Object.entries(details),
  ]);
  const values = entries.flatMap(([key, value]): unknown[] => (keys.test(key) ? [value].flat() : []));
  return [...new Set(values.filter((value): value is string => typeof value === 'string' && IS_ID.test(value)))];
}

/** The log must stay readable while another service is down, and then lacks that service's names. */
const unlessDown = (asked: Promise<Named[]>): Promise<Named[]> =>
  asked.catch((error: unknown) => (hasCode(error, 'unavailable') ? [] : Promise.reject(error as Error)));

/** Records hold ids. This names them when they are read, so that every record of every release has its subject named. */
@Injectable()
export class Names {
  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
  ) {}

  async addTo(workspaceId: string, records: RecordRow[]): Promise<(RecordRow & { names: Record<string, string> })[]> {
    // The log's own names come first, so that a service's current one replaces them.
    const found = await Promise.all([
      loggedNames(this.store, workspaceId, idsIn(records)),
      unlessDown(this.people(idsIn(records, PERSON_KEY))),
      unlessDown(this.agents(workspaceId, idsIn(records, AGENT_KEY))),
      unlessDown(this.runtimes(workspaceId, idsIn(records, RUNTIME_KEY))),
    ]);
    const names = new Map(found.flat().map(({ id, name }) => [id, name]));
    return records.map((record) => ({
      ...record,
      names: Object.fromEntries(idsIn([record]).flatMap((id) => (names.has(id) ? [[id, names.get(id)!]] : []))),
    }));
  }

  private async people(user_ids: string[]): Promise<Named[]> {
    const people = await this.bus.ask(namePeople, { user_ids });
    return people.map(({ id, name, email }) => ({ id, name: `${name} (${email})` }));
  }

  private async agents(workspace_id: string, agent_ids: string[]): Promise<Named[]> {
    const agents = await this.bus.ask(describeAgents, { workspace_id, agent_ids });
    return agents.map(({ agent_id, name }) => ({ id: agent_id, name }));
  }

  private async runtimes(workspace_id: string, ids: string[]): Promise<Named[]> {
    const found = await Promise.all(ids.map((runtime_id) => this.bus.ask(findRuntime, { workspace_id, runtime_id })));
    return found.flatMap((runtime) => (runtime ? [{ id: runtime.id, name: runtime.custom_name ?? runtime.name }] : []));
  }
}
