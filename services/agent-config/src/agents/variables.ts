import { HIDDEN_VALUE, isVariableName, RetinueError } from '@retinue/contracts';
import { isReservedVariable } from '@retinue/harnesses';
import type { Keyring } from '@retinue/secrets';
import { SealedColumn } from '@retinue/store';
import type { AgentRow } from './agent.entity.js';

export type Variables = Record<string, string>;

const MAX_NAME_LENGTH = 128;
const MAX_VARIABLES = 500;
/** Linux refuses to start a program if one `NAME=value` passes 128 KiB. */
const MAX_VALUE_BYTES = 120 * 1024;
const MAX_TOTAL_BYTES = 512 * 1024;

const invalid = (message: string): RetinueError => RetinueError.invalid('custom_env', message);

/** Returns the variables that a request leads to. A bad name is not quoted: it may be a value pasted in the wrong place. */
export function mergeVariables(stored: Variables, requested: Variables): Variables {
  const entries = Object.entries(requested).map(([name, value], index): [string, string] => {
    if (name.length > MAX_NAME_LENGTH || !isVariableName(name)) {
      throw invalid(
        `entry ${index + 1} must be named with up to ${MAX_NAME_LENGTH} letters, digits and "_", and not start with a digit`,
      );
    }
    if (isReservedVariable(name)) throw invalid(`cannot set ${name}, which Retinue reserves`);
    if (Buffer.byteLength(value) > MAX_VALUE_BYTES)
      throw invalid(`${name} must be at most ${MAX_VALUE_BYTES / 1024} KiB`);
    return [name, value === HIDDEN_VALUE && Object.hasOwn(stored, name) ? stored[name]! : value];
  });
  if (entries.length > MAX_VARIABLES) throw invalid(`must have at most ${MAX_VARIABLES} variables`);
  if (Buffer.byteLength(entries.join()) > MAX_TOTAL_BYTES)
    throw invalid(`must be at most ${MAX_TOTAL_BYTES / 1024} KiB in all`);
  return Object.fromEntries(entries);
}

export const variableChanges = (before: Variables, after: Variables) => ({
  added: Object.keys(after).filter((name) => !Object.hasOwn(before, name)),
  changed: Object.keys(after).filter((name) => Object.hasOwn(before, name) && before[name] !== after[name]),
  removed: Object.keys(before).filter((name) => !Object.hasOwn(after, name)),
});

export const SEALED_ENV = new SealedColumn<Variables>('agents', 'id', 'sealed_env');

export function sealVariables(keyring: Keyring, agentId: string, variables: Variables) {
  const count = Object.keys(variables).length;
  return { custom_env_key_count: count, sealed_env: count > 0 ? SEALED_ENV.seal(keyring, agentId, variables) : null };
}

export const openVariables = (keyring: Keyring, { id, sealed_env }: Pick<AgentRow, 'id' | 'sealed_env'>): Variables =>
  sealed_env ? SEALED_ENV.open(keyring, id, sealed_env) : {};
