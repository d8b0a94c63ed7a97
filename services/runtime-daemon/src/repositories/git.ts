import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { Readable, type Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { RUN_MARKER } from '@retinue/home';
import { Masker } from '@retinue/secrets';
import ms from 'ms';
import which from 'which';
import { ToolProcess } from '../processes/tool-process.js';
import { sumOfFiles } from '../provisions/provision.js';
import { unconfined, type Command, type Spawnable } from '../sandbox/confinement.js';
import { PlacedFiles } from '../sandbox/placed-files.js';
import { allowedFiles } from '../sandbox/policy.js';
import type { Sandbox } from '../sandbox/sandbox.js';
import { makeParent, scratchOf } from '../sandbox/scratch.js';
import { baseEnvironment } from '../system/environment.js';
import { searchPath } from '../system/search-path.js';
import { shellQuoted } from '../system/shell.js';
import { Toolchains } from '../toolchains/toolchains.js';
import { writeSettings } from './config-file.js';
import { ownerSettings, withoutCredentials } from './owner-settings.js';

/** The longest answer that is read is a remote's list of refs. */
const MAX_OUTPUT_MB = 64;
const QUOTED_ERROR_LENGTH = 1_000;

const UNATTENDED = {
  GIT_TERMINAL_PROMPT: '0',
  GIT_ASKPASS: '',
  SSH_ASKPASS_REQUIRE: 'never',
  GCM_INTERACTIVE: 'never',
  GIT_LFS_FORCE_PROGRESS: '1',
};

const SETTINGS = [
  // Housekeeping that outlived its command would be killed half done.
  'gc.autoDetach=false',
  'maintenance.autoDetach=false',
  // The owner's hooks are for the owner's own work, and one that fails would fail the command.
  'core.hooksPath=/dev/null',
];
const GIT = ['git', ...SETTINGS.flatMap((setting) => ['-c', setting])];

/** Its message is fit to show to the person whose run it is. */
export class GitFailure extends Error {}

export interface Place {
  cwd: string;
  /** `cwd` by default. */
  writable?: string[];
  readable?: string[];
  /** It runs outside the sandbox, with the owner's settings and credentials. No run may be able to write what it reads. */
  asOwner?: boolean;
  /** How long the command may print nothing. */
  silenceMs?: number;
  input?: string | Buffer | Readable;
  /** Takes what it prints, which is then not returned. */
  output?: Writable;
}

export interface Outcome {
  code: number | null;
  stdout: string;
  stderr: string;
}

/** The owner's configuration may rewrite an address to one with a token in it. */
export function quote(stderr: string, length = QUOTED_ERROR_LENGTH): string {
  const lines = stderr.split(/\r?\n/).filter((line) => line.trim() && !/\r.|^Cloning into/.test(line));
  return new Masker([])
    .mask(lines.join('\n').replaceAll(/(https?:\/\/)[^\s/]*@/g, '$1'))
    .replaceAll(/[^\P{Cc}\n]/gu, '')
    .slice(-length)
    .toWellFormed();
}

/**
 * Git, run as the tools' user. A repository's hooks and settings name programs to run, so wherever a run could have
 * written those, git has a sandbox with no network and no credentials.
 */
export class Git {
  /** @param signal Ends any command. */
  constructor(
    readonly sandbox: Sandbox,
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
  async run(place: Place, ...args: string[]): Promise<string> {
    return printedBy(await this.attempt(place, ...args));
  }

  /** For a question that git answers with "no" by failing. */
  async ask(place: Place, ...args: string[]): Promise<string | undefined> {
    const answer = await this.run(place, ...args).catch(() => undefined);
    this.signal.throwIfAborted();
    return answer;
  }

  /** For a caller that reads a failure too. */
  attempt(place: Place, ...args: string[]): Promise<Outcome> {
    return this.execute(place, [...GIT, ...args]);
  }

  /** Several commands in one sandbox, up to the first that fails. */
  runAll(place: Place, ...commands: string[][]): Promise<string> {
    return this.script(place, commands.map((args) => [...GIT, ...args].map(shellQuoted).join(' ')).join(' && '));
  }

  async script(place: Place, script: string, ...args: string[]): Promise<string> {
    return printedBy(await this.execute(place, ['/bin/sh', '-c', script, 'sh', ...args]));
  }

  /** No agent's variables: they could steer what is written to the cache that other agents read. */
  async environment(): Promise<Record<string, string>> {
    const { user, binDirectory, workRoot, passedEnv: extra } = this.sandbox;
    return {
      ...baseEnvironment(
        { inheritsEnv: '', home: { path: '' } },
        { from: { ...process.env, PATH: await searchPath() }, user, binDirectory, extra },
      ),
      ...UNATTENDED,
      GIT_CEILING_DIRECTORIES: workRoot,
    };
  }

  private async execute(place: Place, command: string[]): Promise<Outcome> {
    const { sandbox, signal } = this;
    if (sandbox.problem) throw new GitFailure(sandbox.problem);
    const processId = randomUUID();
    const env: Command['env'] = { ...(await this.environment()), [RUN_MARKER]: processId };
    if (!which.sync('git', { path: env.PATH, nothrow: true }))
      throw new GitFailure('This machine has no git. Install it.');

    const noted = PlacedFiles.begin(sandbox, processId);
    try {
      const whole = { command, env, cwd: place.cwd };
      const isOpen = place.asOwner || sandbox.isolation === 'none';
      const spawnable = isOpen ? this.outside(whole) : await this.inside(whole, place, processId);
      signal.throwIfAborted();
      return await this.watch(spawnable, place, processId);
    } finally {
      await noted.remove();
    }
  }

  /**
   * In a user namespace `ssh` refuses root's settings. A daemon that is root needs none to clear the way to the cache
   * for another user, who could not pass through root's home.
   */
  private outside(command: Command): Spawnable {
    const { sandbox } = this;
    if (!sandbox.user.isOther) return unconfined(sandbox.user, command);
    const writable = [join(sandbox.workRoot, '.repositories'), command.cwd];
    return sandbox.confine({ ...command, writable, isTrusted: true, network: 'machine' });
  }

  private async inside({ command, env, cwd }: Command, place: Place, processId: string): Promise<Spawnable> {
    const { sandbox } = this;
    const owner = await ownerSettings(this);
    makeParent(join(sandbox.workRoot, '.runs'));
    const scratch = makeParent(scratchOf(sandbox, processId));
    writeSettings(join(makeParent(join(scratch, 'git')), 'config'), owner.harmless);
    return sandbox.confine({
      ...sumOfFiles([
        { writable: place.writable ?? [cwd], readable: [scratch, ...(place.readable ?? [])] },
        owner.files,
        Toolchains.of(sandbox).onPath(env.PATH!),
        allowedFiles(sandbox.allowances.paths, sandbox.homePlace),
      ]),
      command,
      cwd,
      env: {
        ...withoutCredentials(env),
        XDG_CONFIG_HOME: scratch,
        GIT_CONFIG_NOSYSTEM: '1',
        GIT_CONFIG_GLOBAL: join(scratch, 'git/config'),
      },
    });
  }

  private async watch(spawnable: Spawnable, place: Place, processId: string): Promise<Outcome> {
    const { settings } = this.sandbox;
    const { silenceMs = settings.daemon_git_watchdog, input = '', output } = place;
    const chunks: Buffer[] = [];
    let length = 0;
    let silence: NodeJS.Timeout | undefined;
    const silent = new Promise<'silent'>((resolve) => (silence = setTimeout(resolve, silenceMs, 'silent')));
    const heard = (): void => void silence?.refresh();
    const child = new ToolProcess(spawnable, processId, {
      stdout: (chunk) => {
        heard();
        if (!output && (length += chunk.length) <= MAX_OUTPUT_MB * 2 ** 20) chunks.push(chunk);
      },
      stderr: heard,
    });
    // A git that stops reading says why itself.
    const source = input instanceof Readable ? input : Readable.from([input]);
    void pipeline(source.on('data', heard), child.input).catch(() => undefined);
    const sent = output && pipeline(child.output, output, { end: false }).catch(() => undefined);

    const first = await this.unlessStopped(Promise.race([Promise.all([child.exited, sent]), silent]));
    clearTimeout(silence);
    silence = undefined;
    await child.stop(settings.daemon_stop_grace);

    this.signal.throwIfAborted();
    if (first === 'silent') throw new GitFailure(`Git made no progress for ${ms(silenceMs)}, and was stopped.`);
    if (length > MAX_OUTPUT_MB * 2 ** 20) throw new GitFailure(`Git printed more than ${MAX_OUTPUT_MB} MB.`);
    return { code: (await child.exited).code, stdout: Buffer.concat(chunks).toString(), stderr: child.stderr };
  }
}

function printedBy({ code, stdout, stderr }: Outcome): string {
  if (code !== 0) throw new GitFailure(quote(stderr) || `Git exited with code ${code}.`);
  return stdout.trim();
}
