/** Puts a refusal in the console's own words: its labels, and the reader's language. */
import { stepsOf, withFieldNames } from '@retinue/client/field-words';
import { NetworkError } from '@retinue/client/transport';
import type { ErrorCode, FieldProblem } from '@retinue/contracts';
import { RetinueError } from '@retinue/contracts/errors';
import { fieldLabels } from './field-labels';
import { translatedCode, translatedRule } from './server-words';
import { t } from './text';

/** The field that a refusal is about, where its code says so. */
const FIELD_OF_CODE: Partial<Record<ErrorCode, string>> = {
  agent_name_taken: 'name',
  skill_name_taken: 'name',
  mcp_server_name_taken: 'name',
  integration_name_taken: 'name',
  profile_name_taken: 'display_name',
  workspace_slug_taken: 'slug',
  already_member: 'email',
};

const LABELS = new Map<string, string>(Object.entries(fieldLabels));
const knownLabel = (field: string): string | undefined => LABELS.get(field);

const spelledOut = (field: string): string =>
  /^[a-z_]+$/.test(field)
    ? field
        .replace(/_ids?$/, '')
        .replaceAll('_', ' ')
        .replace(/^./, (first) => first.toUpperCase())
    : field;

function sentenceOf({ field, message }: FieldProblem, label?: string): string {
  const [top, ...below] = stepsOf(field);
  const subject = [
    label ?? knownLabel(top) ?? spelledOut(top),
    // A step with no label is a name that the person chose, such as a server's.
    ...below.map((step) => (typeof step === 'number' ? t.item(step) : (knownLabel(step) ?? step))),
  ];
  return t.problem(subject.join(' › '), withFieldNames(translatedRule(message), knownLabel).replace(/\.$/, ''));
}

export function messageOf(error: Error): string {
  if (error instanceof NetworkError) return t.unreachable;
  if (!(error instanceof RetinueError)) return error.message;
  if (error.errors?.length) return error.errors.map((problem) => sentenceOf(problem)).join(' ');
  return translatedCode(error.code) ?? error.message;
}

export interface Problem {
  /** The top-level field that it is about, as the API calls it. */
  field: string;
  text: (label?: string) => string;
}

export function problemsOf(error: Error | null): Problem[] {
  if (!(error instanceof RetinueError)) return [];
  const field = FIELD_OF_CODE[error.code];
  if (field) return [{ field, text: () => messageOf(error) }];
  return (error.errors ?? []).map((problem) => ({
    field: stepsOf(problem.field)[0],
    text: (label) => sentenceOf(problem, label),
  }));
}
