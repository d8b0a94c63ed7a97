/** A checker that cannot fail proves nothing. Each row takes one safeguard out, and meets a fault that the storm survives. */
import { judge } from '../checker.js';
import { killDaemon, killNats, loseDownlink, loseUplink, stopServer } from '../faults.js';
import { runStorm } from '../storm.js';
import { print } from '../summary.js';
import { System } from '../system.js';
import { Workload } from '../workload.js';

const trigger = (table, event, body) => `
  CREATE FUNCTION sabotage() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN ${body}; END';
  CREATE TRIGGER sabotage BEFORE ${event} ON ${table} FOR EACH ROW EXECUTE FUNCTION sabotage();`;

/** A leader that merely lost its followers would keep what it was sent, and commit that when they return. */
const noLeader = {
  async strike(system) {
    await killNats(0, 1, 2).strike(system);
    const [alone, ...others] = system.nats;
    await alone.start();
    return () => Promise.all(others.map((node) => node.start()));
  },
};

const SAFEGUARDS = [
  {
    without: "the count of an agent's slots",
    patch: [/held\.agent_id = a\.agent_id AND held\.holds_slot/g, 'false'],
    fault: loseDownlink(0),
    found: { overCap: /^agent/ },
  },
  {
    without: "the machine's cap",
    sql: `${trigger('run_scheduler.machines', 'UPDATE', 'NEW.max_concurrent_tasks = 100; RETURN NEW')}
      UPDATE run_scheduler.machines SET online = online`,
    fault: loseDownlink(0),
    found: { overCap: /^machine/ },
  },
  {
    without: "the daemon's memory of dispatches",
    patch: [/if\(!(outbox\w*\.open\(task_id\))\)return;/, '$1;'],
    fault: loseUplink(0),
    afterPause: true,
    found: { doubled: /started \d times/ },
  },
  {
    without: 'leases on dispatches',
    patch: [/t\.lease_expires_at IS NOT NULL/g, 'false'],
    fault: loseDownlink(0),
    afterPause: true,
    found: { stuck: /still dispatched/ },
  },
  {
    without: 'durable transcripts',
    sql: 'ALTER TABLE run_scheduler.messages SET UNLOGGED',
    fault: stopServer('postgres', 'SIGKILL'),
    found: { transcriptGap: /said/ },
  },
  {
    without: 'durable tasks',
    sql: 'ALTER TABLE run_scheduler.messages SET UNLOGGED; ALTER TABLE run_scheduler.tasks SET UNLOGGED',
    fault: stopServer('postgres', 'SIGKILL'),
    found: { lost: /has no task/ },
  },
  {
    without: 'the outbox',
    sql: trigger('run_scheduler.outbox', 'INSERT', 'RETURN NULL'),
    fault: noLeader,
    // Longer than a publisher waits and tries again, which would otherwise make up for the outbox.
    lastsMs: 12_000,
    found: { missingAudit: /recorded 0 times/, undelivered: /under 0 ids/ },
  },
  {
    without: "the broker's record of calls",
    sql: trigger('mcp_registry.outbox', 'INSERT', 'RETURN NULL'),
    fault: loseDownlink(0),
    found: { unauditedCall: /recorded 0 times/ },
  },
  {
    without: "the search for a run's processes",
    patch: [/async function killProcessesOf\(\w+\)\{/, '$& return;'],
    fault: killDaemon(0),
    found: { orphaned: /still alive/ },
  },
];

it.each(SAFEGUARDS)(
  'finds fault with a system without $without',
  async ({ without, patch, sql, fault, afterPause, lastsMs = 2_000, found }) => {
    const { findings } = await System.during({ replicas: 1, machines: 1, patches: patch ? [patch] : [] }, (system) =>
      Workload.during(system, { seed: 'safeguards', retries: true }, async (workload) => {
        if (sql) await system.sql(sql);
        if (afterPause) {
          // With the machine's slots free, so that dispatches are made during the fault.
          const mend = await fault.strike(system);
          await workload.ask(12, 4_000, { plainly: true });
          await mend();
        } else await runStorm(system, workload, [{ faults: [fault], lastsMs }], 36);
        return judge(system, workload, 8_000);
      }),
    );

    print(
      `Without ${without}: ${Object.entries(findings)
        .map(([name, list]) => `${list.length} ${name}`)
        .join(', ')}`,
    );
    for (const [kind, example] of Object.entries(found))
      expect(findings[kind]).toContainEqual(expect.stringMatching(example));
  },
  300_000,
);
