import type { Dispatch, Ended, RunRecord, Usage } from '@retinue/contracts';
import { DRIVERS, reservedArgumentIn } from '@retinue/harnesses';
import type { Logger } from '@retinue/observability';
import { Masker } from '@retinue/secrets';
import ms from 'ms';
import type { Outbox } from '../link/outbox.js';
import type { InstalledTool, Machine } from '../machine/machine.js';
import type { DaemonSettings } from '../settings.js';
import { prepareLaunch } from './launch.js';
import { removeScratch, RunDirectory } from './run-directory.js';
import type { SkillCache } from './skill-cache.js';
import { failure, Supervisor, type Ending } from './supervisor.js';
import { Transcript } from './transcript.js';

export interface RunContext {
  settings: DaemonSettings;
  machine: Machine;
  outbox: Outbox;
  skills: SkillCache;
  log: Logger;
}

const FRESH_SESSION =
  'The earlier session could not be resumed, so this run starts a new one. The directory is as it was left.';
const COUNTS = ['input_tokens', 'output_tokens', 'cache_read_tokens', 'cache_write_tokens'] as const;
const MAX_MODELS = 100;

function totalByModel(usage: Usage[]): Usage[] {
  const totals = new Map<string, Usage>();
  for (const entry of usage.filter((counts) => COUNTS.some((name) => counts[name] > 0))) {
    const total = totals.get(entry.model);
    if (total) for (const name of COUNTS) total[name] = Math.min(total[name] + entry[name], Number.MAX_SAFE_INTEGER);
    else totals.set(entry.model, { ...entry });
  }
  return [...totals.values()].slice(0, MAX_MODELS);
}

/** One dispatch, from its arrival to its last record. */
export class Run {
  /** Never rejects. Resolves once the run's processes are gone and its ending is spooled. */
  readonly done: Promise<Ended>;
  private interruption?: Ending;
  private readonly interrupted: Promise<Ending>;
  private announceInterruption!: (ending: Ending) => void;

  /** @param previous The conversation's last run, which the server may have given up on while it is still ending here. */
  constructor(
    readonly dispatch: Dispatch,
    private readonly context: RunContext,
    previous: Run | undefined,
  ) {
    this.interrupted = new Promise((resolve) => (this.announceInterruption = resolve));
    this.done = this.seeThrough(previous);
  }

  /** The first reason given stands. */
  interrupt(ending: Ending): void {
    this.announceInterruption((this.interruption ??= ending));
  }

  private async seeThrough(previous: Run | undefined): Promise<Ended> {
    const { settings, machine, outbox, log } = this.context;
    const { task_id } = this.dispatch;
    const limit = settings.agent_timeout;
    const timer =
      limit > 0
        ? setTimeout(() => this.interrupt(failure('timeout', `The run passed its limit of ${ms(limit)}.`)), limit)
        : undefined;
    if (previous) await previous.done;

    const ended = await this.execute().catch((err: Error): Ended => {
      log.error({ err, task_id }, 'run failed in the daemon');
      return failure('agent_error.process_failure', `The daemon could not carry out the run: ${err.message}`);
    });
    clearTimeout(timer);
    await removeScratch(machine.sandbox, task_id).catch((err: unknown) =>
      log.warn({ err, task_id }, 'scratch files left behind'),
    );
    outbox.end(task_id, ended);
    return ended;
  }

  private async execute(): Promise<Ended> {
    const { provider, custom_args } = this.dispatch;
    const tool = this.context.machine.tool(this.dispatch);
    if (this.interruption) return this.interruption;
    if (!tool)
      return failure(
        'agent_error.runtime_missing_executable',
        `The tool "${provider}" is no longer installed on this machine.`,
      );
    if (tool.problem) return failure(tool.problem.reason, tool.problem.message);
    const reserved = reservedArgumentIn(tool.descriptor, custom_args);
    if (reserved)
      return failure(
        'agent_error.missing_config',
        `The agent's arguments hold ${reserved}, which this daemon reserves. Remove it.`,
      );
    return (await this.fetchSkills()) ?? this.launch(tool);
  }

  /** Returns the ending, if the run cannot go on. */
  private fetchSkills(): Promise<Ending | undefined> {
    const fetched = this.context.skills.fetch(this.dispatch).then(
      () => undefined,
      ({ message }: Error) => failure('skill_download_failed', `The agent's skills could not be fetched: ${message}`),
    );
    return Promise.race([this.interrupted, fetched]);
  }

  private async launch(tool: InstalledTool): Promise<Ended> {
    const { dispatch, interrupted } = this;
    const {
      settings,
      machine: { sandbox },
      outbox,
      skills,
    } = this.context;
    const { task_id: taskId } = dispatch;
    const record = (entry: RunRecord): void => outbox.append(taskId, entry);

    outbox.recordAttempt(taskId);
    const directory = new RunDirectory(sandbox, dispatch.conversation_id, taskId);
    const skillsDirectory =
      dispatch.skills.length > 0 ? await skills.install(dispatch, tool.descriptor.skillsPath, directory) : undefined;
    if (this.interruption) return this.interruption;
    const launch = prepareLaunch({ dispatch, tool, directory, skillsDirectory, settings });
    const transcript = new Transcript(new Masker(launch.secrets), (message) => record({ message }));
    const usage: Usage[] = [];
    const attempt = async (resumes: string | null, prompt: string, onStarted: () => void): Promise<Ending> => {
      const result = await new Supervisor({
        taskId,
        spawnable: launch.spawnable(resumes),
        driver: DRIVERS[tool.descriptor.launcher.protocol],
        prompt,
        resumes,
        settings,
        transcript,
        interrupted,
        onStarted,
        onSession: (id) => record({ session_id: transcript.name(id) }),
      }).run();
      usage.push(...result.usage.map((entry) => ({ ...entry, model: transcript.name(entry.model) })));
      return result.ending;
    };

    let ending = await attempt(dispatch.session_id, dispatch.prompt, () => {
      record({ started: { work_dir: directory.work, tool_version: tool.version, isolation: sandbox.isolation } });
      for (const content of launch.notices) transcript.add({ type: 'error', content });
    });
    if (dispatch.session_id && ending.resumeRefused && !this.interruption) {
      ending = await attempt(null, `${FRESH_SESSION}\n\n${dispatch.prompt}`, () => {
        record({ session_id: '' });
        transcript.add({ type: 'error', content: FRESH_SESSION });
      });
    }
    transcript.flush();

    const { status, failure_reason, result, error } = ending;
    const clean = (text: string | undefined) => text && transcript.clean(text).text;
    return { status, failure_reason, result: clean(result), error: clean(error), usage: totalByModel(usage) };
  }
}
