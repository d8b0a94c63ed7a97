/** Puts a refusal in the command line's own words: the flags and arguments that the person used. */
import { stepsOf, withFieldNames } from '@retinue/client/field-words';
import type { FieldProblem } from '@retinue/contracts';
import type { Command } from 'commander';

/** The fields whose flag or argument is not just their name with dashes, with or without its `_id`. */
const OTHER_NAMES: Record<string, string[]> = {
  allowed_hosts: ['allow-host'],
  assignee_id: ['to', 'to-id'],
  avatar_url: ['emoji'],
  config: ['server-config'],
  content: ['message', 'file'],
  conversation_key: ['conversation'],
  cursor: ['before'],
  custom_env: ['from-dotenv'],
  fallback_runtimes: ['fallback'],
  invocation_targets: ['public-to-member'],
  parent_issue_id: ['parent'],
  repository_ref: ['ref'],
  repository_url: ['repo'],
  runtime_skill: ['name'],
  url: ['urls', 'service-or-url'],
};

/** The flag that was given for a field, or else its argument, or else the flag that could have been given. */
function nameIn(command: Command, field: string): string | undefined {
  const dashed = field.replaceAll('_', '-');
  const names = [dashed, dashed.replace(/-id$/, ''), ...(Object.hasOwn(OTHER_NAMES, field) ? OTHER_NAMES[field]! : [])];
  const flags = names.flatMap((name) =>
    command.options.filter(({ long }) => [`--${name}`, `--${name}-stdin`, `--${name}-file`].includes(long ?? '')),
  );
  const given = flags.find((flag) => command.getOptionValueSource(flag.attributeName()) === 'cli');
  const argument = command.registeredArguments.find((each) => names.includes(each.name()));
  return given?.long ?? (argument ? `<${argument.name()}>` : flags[0]?.long);
}

/** What has no flag keeps its name, as it is a key of a file or of JSON that the person wrote. */
function lineOf(command: Command, { field, message }: FieldProblem): string {
  const [top, ...below] = stepsOf(field);
  const place = below.map((step) => (typeof step === 'number' ? `item ${step}` : step)).join(', ');
  const subject = `${nameIn(command, top) ?? top}${place && ` (${place})`}`;
  return `${subject} ${withFieldNames(message, (other) => nameIn(command, other))}`;
}

export function messageOf(error: Error & { errors?: unknown; code?: unknown }, command: Command | undefined): string {
  if (!command || error.code !== 'invalid_input' || !Array.isArray(error.errors)) return error.message;
  return (error.errors as FieldProblem[]).map((problem) => lineOf(command, problem)).join('; ');
}
