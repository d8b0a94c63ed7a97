import { MAX_INHERITED_SERVERS, type Dispatch, type Ended, type RunRecord, type Usage } from '@retinue/contracts';
import { adviceFor, Spending } from '@retinue/harnesses';
import { hashToken } from '@retinue/secrets';
import type { Order } from '../launch/launch.js';
import { RunDirectory } from '../launch/run-directory.js';
import { inheritedNames, serversFor, type RunServers } from '../launch/servers.js';
import type { CachedSkill } from '../launch/skill-cache.js';
import { runClient } from '../link/run-client.js';
import { LiveTool } from '../sessions/live-tool.js';
import { digest } from '../system/digest.js';
import type { InstalledTool } from '../tool-settings/installed-tool.js';
import { FILES_ARE, LOST, reasonToStartAfresh, rememberGiven, withRecap, type Whereabouts } from './continuity.js';
import type { Meter } from './meter.js';
import { orderOf, variablesOf } from './order.js';
import type { RunContext } from './run-context.js';
import { secretsOfRun } from './run-secrets.js';
import { Supervisor, type Ending, type Supervised } from './supervisor.js';
import { Transcript } from './transcript.js';

/** A history that the provider will never take again. */
const SPOILT_HISTORY = /(not be empty.*(role 'assistant'|message at position|messages[.[]\d)|messages[.[]\d.*empty)/is;

type ToolStart = Pick<Supervised, 'ending' | 'reached'>;

const diedUnheard = ({ ending, reached }: ToolStart): boolean =>
  reached === 'nothing' && /process_failure|empty_or_unparseable/.test(ending.failure_reason ?? '');

/** Once a tool call has been made, the work must not be done again. */
const wasRefused = (start: ToolStart): boolean =>
  start.reached !== 'call' &&
  (start.ending.resumeRefused || diedUnheard(start) || SPOILT_HISTORY.test(start.ending.error ?? ''));

/** Tools would run "/login returns 500" as a command of their own. */
const asMessage = (prompt: string): string => (/^\s*[/!$]/.test(prompt) ? `Message:\n${prompt}` : prompt);

/**
 * A warm process serves only a dispatch with the fingerprint that it was kept under. That is all of the dispatch but
 * what is new with each turn, so a field that is added counts by default.
 */
function fingerprintOf(dispatch: Dispatch, tool: InstalledTool, { mcp }: RunServers): string {
  const perTurn = {
    task_id: '',
    token: '',
    prompt: '',
    traceparent: '',
    has_history: true,
    has_moved: false,
    grace_ms: 0,
    fallback: 0,
    metering: 0,
  };
  return digest([{ ...perTurn, ...dispatch, ...perTurn }, tool.stamp, mcp?.own]);
}

export interface Interruptible {
  dispatch: Dispatch;
  /** Set, and the promise resolved, if the run is to end early. */
  interruption?: Ending;
  interrupted: Promise<Ending>;
  meter?: Meter;
  files: Whereabouts;
}

/** Gives a run's prompt to its tool: on the warm process, or on the saved session, or else on a new one. */
export class ToolStarts {
  private readonly directory: RunDirectory;
  private readonly variables: Record<string, string>;
  private readonly servers: RunServers;

  private transcript!: Transcript;
  private readonly spent: Usage[] = [];
  private hasStarted = false;
  private warmTokenHash?: string;
  private readonly notice = (content: string): void => void this.transcript.add({ type: 'error', content });

  constructor(
    private readonly run: Interruptible,
    private readonly context: RunContext,
    private readonly tool: InstalledTool,
    private readonly skills: CachedSkill[],
  ) {
    const { dispatch } = run;
    const { sandbox } = context.machine;
    this.directory = new RunDirectory(sandbox, dispatch.conversation_id);
    this.variables = variablesOf(dispatch, context);
    this.servers = serversFor(dispatch, tool, sandbox, this.variables);
  }

  async make(): Promise<Ended> {
    const { dispatch } = this.run;
    const warm = await this.context.pool.take(
      dispatch.conversation_id,
      fingerprintOf(dispatch, this.tool, this.servers),
    );
    const secrets = secretsOfRun(dispatch, this.servers.mcp, this.tool.env);
    if (warm) secrets.push(warm.run.variables.RETINUE_TOKEN!, ...warm.sandbox.secrets);
    this.transcript = new Transcript(secrets, (message) => this.record({ message }));

    const { status, failure_reason, result, error } = await this.untilOneHolds(warm);
    this.transcript.flush();
    const clean = (text: string | undefined) => text && this.transcript.clean(text).text;
    const advice = adviceFor({ failure_reason, error }, this.tool.descriptor);
    return {
      status,
      failure_reason,
      result: clean(result),
      error: clean(advice ? `${error}\n${advice}` : error),
      usage: this.usageWith([]),
      warm_token_hash: this.warmTokenHash,
    };
  }

  /** Adds the usage of the starts that are over to this one. */
  private usageWith(current: Usage[]): Usage[] {
    const spending = new Spending();
    for (const usage of [...this.spent, ...current]) spending.add(usage);
    return spending.total().map((entry) => ({ ...entry, model: this.transcript.name(entry.model) }));
  }

  private async untilOneHolds(warm: LiveTool | undefined): Promise<Ending> {
    const { run } = this;
    const { dispatch } = run;
    const prompt = asMessage(dispatch.prompt);
    if (warm) {
      this.directory.make();
      warm.sandbox.resume({ setup: dispatch, notice: this.notice });
      await warm.sandbox.awaitTurn();
      const { ending, reached } = await this.supervise(warm, prompt, true);
      // It may have died, or lost its session, while it waited.
      const hasDied = diedUnheard({ ending, reached: reached === 'session' ? 'nothing' : reached });
      if (run.interruption || !(hasDied || wasRefused({ ending, reached }))) return ending;
    }

    let reason = reasonToStartAfresh(dispatch, this.tool, this.directory);
    if (!reason) {
      const start = await this.startCold(dispatch.session_id, prompt);
      if (run.interruption || !dispatch.session_id || !wasRefused(start)) return start.ending;
      // Its id stays until a new session replaces it. If none opens either, the fault was not the session's.
      reason = LOST;
    }
    const asked = runClient(dispatch, this.context.settings).getRecap({ task_id: dispatch.task_id });
    const recap = await Promise.race([asked.catch(() => undefined), run.interrupted.then(() => undefined)]);
    const told = recap ? 'with a recap of the conversation' : 'and the earlier turns could not be fetched for it';
    // A removed directory has had its own notice.
    const files = run.files === 'removed' ? '' : FILES_ARE[run.files];
    const notice = `${reason}, so this run starts a new session, ${told}. ${files}`.trim();
    return (await this.startCold(null, withRecap(prompt, recap, run.files), notice)).ending;
  }

  private async startCold(sessionId: string | null, prompt: string, notice?: string): Promise<ToolStart> {
    const { interruption } = this.run;
    if (interruption) return { ending: interruption, reached: 'nothing' };
    const live = await LiveTool.start(this.order(sessionId, prompt));
    this.transcript.hide(live.sandbox.secrets);
    return this.supervise(live, live.run.prompt, false, notice);
  }

  private order(sessionId: string | null, prompt: string): Order {
    const { tool, directory, skills, variables } = this;
    return orderOf(this.run.dispatch, {
      tool,
      directory,
      skills,
      variables,
      mcp: this.servers.mcp,
      sessionId,
      prompt,
      repositories: this.context.repositories,
      notice: this.notice,
    });
  }

  private async supervise(live: LiveTool, prompt: string, wasWarm: boolean, notice?: string): Promise<ToolStart> {
    const { transcript, tool, directory } = this;
    const { dispatch, interrupted, meter } = this.run;
    const { settings, pool } = this.context;
    const supervisor = new Supervisor({
      live,
      prompt,
      keepsWarm: dispatch.may_continue && tool.descriptor.protocol.isLongLived && pool.isOpen,
      settings,
      transcript,
      interrupted,
      patienceMs: dispatch.fallback?.patience_ms,
      onMessage: (type) => meter?.said(type),
      onUsage: (current) => {
        const usage = this.usageWith(current);
        // Recorded as it comes, so that it counts even if the run's ending never reaches the server.
        this.record({ usage });
        meter?.used(usage);
      },
      onSession: (id) => {
        if (!wasWarm) rememberGiven(directory, { ...dispatch, session_id: id });
        this.record({ session_id: transcript.clean(id).text.slice(0, 4_096).toWellFormed() });
      },
    });
    live.guarded(() => this.announce(live, wasWarm, notice));
    const supervised = await supervisor.run();
    transcript.hide(live.sandbox.secrets);
    this.spent.push(...supervised.usage);
    if (supervised.isWarm) {
      this.warmTokenHash = hashToken(live.run.variables.RETINUE_TOKEN!).toString('hex');
      const next = { ...dispatch, session_id: live.sessionId, warm_token_hash: this.warmTokenHash };
      pool.keep(dispatch.conversation_id, fingerprintOf(next, tool, this.servers), live);
    }
    return supervised;
  }

  private announce({ sandbox }: LiveTool, warm: boolean, notice: string | undefined): void {
    const { tool, directory } = this;
    const { session_id } = this.run.dispatch;
    const started = { work_dir: directory.work, tool_version: tool.version, isolation: directory.sandbox.isolation };
    const inherited_mcp_servers = inheritedNames(this.run.dispatch, this.servers, tool, directory.sandbox)
      .slice(0, MAX_INHERITED_SERVERS)
      .map((name) => this.transcript.name(name));
    this.record({
      started: { ...started, warm, inherited_mcp_servers, sandbox: sandbox.isIsolated ? sandbox.policy : undefined },
    });
    // Noted now, so that a session which cannot even be opened has its failures counted.
    if (!this.hasStarted && session_id) this.record({ session_id });
    for (const content of [...(this.hasStarted ? [] : this.servers.notices), ...(notice ? [notice] : [])])
      this.notice(content);
    this.hasStarted = true;
  }

  private record(entry: RunRecord): void {
    this.context.outbox.append(this.run.dispatch.task_id, entry);
  }
}
