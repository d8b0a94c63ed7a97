import { isUtf8 } from 'node:buffer';
import {
  ERROR_CODES,
  RetinueError,
  type ErrorCode,
  type FileRemark,
  type PlannedChange,
  type UnsetSecret,
} from '@retinue/contracts';
import type { SkillFile } from '@retinue/formats';
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff';
import pMap from 'p-map';
import { hashOf } from '../skills/blobs.js';

const AT_ONCE = 8;
const APPLY_FOR_MS = 10_000;
const MAX_DIFFED_BYTES = 512 * 1024;
const DIFF_TIMEOUT_MS = 200;
const PROBLEMS_LISTED = 10;

/** Agents need their skills, and a skill goes only once its agents have let go of it. */
const STAGES = ['skills', 'agents', 'archiving', 'deleting'] as const;

export interface Step extends Omit<PlannedChange, 'patch'> {
  stage: (typeof STAGES)[number];
  /** This holds all that the step starts from and leads to. No other step of the plan may alter it. */
  identity: unknown;
  patch?: () => string | Promise<string>;
  /** @param tell Takes what only applying shows. */
  run: (tell: (note: FileRemark) => void) => Promise<unknown>;
}

export const idOf = (steps: Step[]): string =>
  hashOf(
    steps
      .map(({ kind, name, action, identity }) => hashOf(JSON.stringify([kind, name, action, identity])))
      .toSorted()
      .join(),
  ).slice(0, 24);

/** Writes a unified diff between two versions of some files. */
export function patchOf(before: SkillFile[], after: SkillFile[]): string {
  const [olds, news] = [before, after].map((files) => new Map(files.map((file) => [file.path, file])));
  const isText = (file?: SkillFile): boolean =>
    !file || (file.content.length <= MAX_DIFFED_BYTES && isUtf8(file.content) && !file.content.includes(0));
  const patches = [...new Set([...olds!.keys(), ...news!.keys()])].map((path) => {
    const [old, next] = [olds!.get(path), news!.get(path)];
    const mode =
      next && next.executable !== (old?.executable ?? false)
        ? `${path} ${next.executable ? 'becomes' : 'is no longer'} executable\n`
        : '';
    if (old && next?.content.equals(old.content)) return mode;
    const [from, to] = [old ? path : '/dev/null', next ? path : '/dev/null'];
    const options = { timeout: DIFF_TIMEOUT_MS, headerOptions: FILE_HEADERS_ONLY, context: 3 };
    const patch =
      isText(old) &&
      isText(next) &&
      createTwoFilesPatch(
        from,
        to,
        old?.content.toString() ?? '',
        next?.content.toString() ?? '',
        undefined,
        undefined,
        options,
      );
    return (
      (patch ||
        `--- ${from}\n+++ ${to}\n@@ ${old?.content.length ?? 0} bytes become ${next?.content.length ?? 0}, which are not shown @@\n`) +
      mode
    );
  });
  return patches.join('');
}

const byPath = (a: FileRemark, b: FileRemark): number => a.path.localeCompare(b.path, 'en');

/** A plan says what applying some files would do, and is gathered one file at a time. */
export class Planning {
  steps: Step[] = [];
  readonly problems: (FileRemark & { code?: ErrorCode })[] = [];
  readonly notes: FileRemark[] = [];
  readonly unset: UnsetSecret[] = [];
  unchanged = 0;

  /** A refusal becomes that file's problem, and the others are still looked at. */
  async consider<File extends { path: string }>(
    files: File[],
    plan: (file: File) => Promise<Step | undefined>,
  ): Promise<void> {
    const outcomes = await pMap(
      files,
      (file) =>
        plan(file).catch((error: unknown) => {
          if (!(error instanceof RetinueError) || error.code === 'unavailable' || error.code === 'internal')
            throw error;
          this.problems.push({ path: file.path, message: error.message, code: error.code });
          return null;
        }),
      { concurrency: AT_ONCE },
    );
    for (const step of outcomes) if (step) this.steps.push(step);
    this.unchanged += outcomes.filter((step) => step === undefined).length;
    this.problems.sort(byPath);
    this.notes.sort(byPath);
  }

  dropRemovals(): void {
    this.steps = this.steps.filter(({ stage }) => stage !== 'archiving' && stage !== 'deleting');
  }

  /** A lack of permission keeps its code, so that it is audited as the ordinary operation's would be. */
  assertApplicable(planId: string | undefined): void {
    const { problems } = this;
    if (problems.length > 0) {
      const code =
        problems.find((problem) => problem.code && ERROR_CODES[problem.code] === 'forbidden')?.code ?? 'invalid_input';
      const errors = problems.slice(0, PROBLEMS_LISTED).map(({ path, message }) => ({ field: path, message }));
      const more = problems.length > errors.length ? `\nA plan lists all ${problems.length} problems.` : '';
      throw new RetinueError(
        code,
        `Nothing was changed.${errors.map(({ field, message }) => `\n${field}: ${message}`).join('')}${more}`,
        errors,
      );
    }
    if (planId !== undefined && planId !== idOf(this.steps))
      throw new RetinueError(
        'plan_stale',
        'The workspace or the files have changed since the plan was made. Look at a new plan.',
      );
  }

  /** Stops starting steps in time to answer, but always makes some progress. */
  async apply(startedAt: number, limit = Infinity) {
    const waiting = new Set(this.steps);
    const notes: FileRemark[] = [];
    let failure: { step: Step; error: unknown } | undefined;
    let applied = 0;
    const mayGoOn = (): boolean => {
      const begun = this.steps.length - waiting.size;
      return !failure && begun < limit && (begun < AT_ONCE || performance.now() - startedAt < APPLY_FOR_MS);
    };
    const take = async (step: Step): Promise<void> => {
      if (!mayGoOn()) return;
      waiting.delete(step);
      try {
        await step.run((note) => notes.push(note));
        applied += 1;
      } catch (error) {
        failure ??= { step, error };
      }
    };
    for (const stage of STAGES)
      await pMap(
        this.steps.filter((step) => step.stage === stage),
        take,
        { concurrency: AT_ONCE },
      );
    if (!failure) return { applied, remaining: waiting.size, plan_id: idOf([...waiting]), notes };

    const { step, error } = failure;
    if (!(error instanceof RetinueError)) throw error;
    throw new RetinueError(
      error.code,
      `Stopped at the ${step.kind} "${step.name}", with ${applied} of ${this.steps.length} changes made. Applying again goes on from there. ${error.message}`,
    );
  }
}
