import { randomUUID } from 'node:crypto';
import { RUN_MARKER } from '@retinue/home';
import { Masker } from '@retinue/secrets';
import ms from 'ms';
import which from 'which';
import { PlacedFiles } from '../launch/placed-files.js';
import { baseEnvironment } from '../machine/environment.js';
import type { Sandbox } from '../sandbox/sandbox.js';
import { searchPath } from '../machine/search-path.js';
import { ToolProcess } from '../sessions/tool-process.js';
import type { DaemonSettings } from '../settings.js';

/** Every answer that is read is a line or two, or only needs to be seen not to be empty. */
const KEPT_OUTPUT_LENGTH = 64 * 1024;
const QUOTED_ERROR_LENGTH = 1_000;

const NO_PROMPTS = {
  GIT_TERMINAL_PROMPT: '0',
  GIT_ASKPASS: '',
  SSH_ASKPASS_REQUIRE: 'never',
  GCM_INTERACTIVE: 'never',
};

/** Its message is fit to show to the person whose run it is. */
export class GitFailure extends Error {}

export interface Place {
  cwd: string;
  /** `cwd` by default. */
  writable?: string[];
  readable?: string[];
  /** How long the command may print nothing. */
  silenceMs?: number;
}

/** Git refuses to read a repository on this disk that another user owns, though serving one runs none of its code. */
export const remoteArguments = (url: string): string[] => [
  ...(/^(\/|file:)/.test(url) ? ["--upload-pack=git -c 'safe.directory=*' upload-pack"] : []),
  '--',
  url,
];

/** The user's configuration may rewrite an address to one with a token in it. */
function quote(stderr: string): string {
  const lines = stderr.split('\n').filter((line) => line.trim() && !/\r.|^Cloning into/.test(line));
  return new Masker([])
    .mask(lines.join('\n').replaceAll(/(https?:\/\/)[^\s/]*@/g, '$1'))
    .replaceAll(/[^\P{Cc}\n]/gu, '')
    .slice(-QUOTED_ERROR_LENGTH)
    .toWellFormed();
}

/**
 * Git, confined as a tool is and run as the tools' user. A repository's hooks and settings name programs to run, and so
 * does that user's own configuration. A tool can write all of those, so git never has the daemon's rights.
 */
export class Git {
  /** @param signal Ends any command. */
  constructor(
    private readonly sandbox: Sandbox,
    private readonly settings: DaemonSettings,
    readonly signal: AbortSignal,
  ) {}

  /** Resolves as `promise` does, or with nothing once git is stopped. */
  unlessStopped<T>(promise: Promise<T>): Promise<T | void> {
    const { signal } = this;
    return new Promise((resolve, reject) => {
      const stopped = (): void => resolve();
      if (signal.aborted) return stopped();
      signal.addEventListener('abort', stopped);
      void promise.then(resolve, reject).finally(() => signal.removeEventListener('abort', stopped));
    });
  }

  /** Returns what it printed. */
  run(place: Place, ...args: string[]): Promise<string> {
    // Housekeeping that outlived its command would be killed half done.
    return this.execute(place, ['git', '-c', 'gc.autoDetach=false', '-c', 'maintenance.autoDetach=false', ...args]);
  }

  /** For a question that git answers with "no" by failing. */
  async ask(place: Place, ...args: string[]): Promise<string | undefined> {
    const answer = await this.run(place, ...args).catch(() => undefined);
    this.signal.throwIfAborted();
    return answer;
  }

  async execute(place: Place, command: string[]): Promise<string> {
    const { sandbox, settings, signal } = this;
    const { cwd, writable = [cwd], readable = [], silenceMs = settings.daemon_git_watchdog } = place;
    if (sandbox.problem) throw new GitFailure(sandbox.problem);
    const processId = randomUUID();
    const env = { ...(await this.environment()), [RUN_MARKER]: processId };
    signal.throwIfAborted();
    const spawnable = sandbox.confine({ command, env, cwd, writable, readable, isTrusted: true, network: 'machine' });

    const noted = PlacedFiles.begin(sandbox, processId);
    let output = '';
    let silence: NodeJS.Timeout | undefined;
    const silent = new Promise<'silent'>((resolve) => (silence = setTimeout(resolve, silenceMs, 'silent')));
    const child = new ToolProcess(spawnable, processId, {
      stdout: (chunk) => {
        if (output.length < KEPT_OUTPUT_LENGTH) output += chunk.toString();
      },
      stderr: () => void silence?.refresh(),
    });
    child.closeInput();
    const first = await this.unlessStopped(Promise.race([child.exited, silent]));
    clearTimeout(silence);
    silence = undefined;
    await child.stop(settings.daemon_stop_grace);
    await noted.remove();

    signal.throwIfAborted();
    if (first === 'silent') throw new GitFailure(`Git made no progress for ${ms(silenceMs)}, and was stopped.`);
    const { code } = await child.exited;
    if (code !== 0) throw new GitFailure(quote(child.stderr) || `Git exited with code ${code}.`);
    return output.trim();
  }

  /** No agent's variables: they could steer what is written to the cache that other agents read. */
  private async environment(): Promise<Record<string, string>> {
    const { user, binDirectory, workRoot, passedEnv: extra } = this.sandbox;
    const PATH = await searchPath();
    if (!(await which('git', { path: PATH, nothrow: true })))
      throw new GitFailure('This machine has no git. Install it.');
    return {
      ...baseEnvironment(
        { inheritsEnv: '', home: { path: '' } },
        { from: { ...process.env, PATH }, user, binDirectory, extra },
      ),
      ...NO_PROMPTS,
      GIT_CEILING_DIRECTORIES: workRoot,
    };
  }
}
