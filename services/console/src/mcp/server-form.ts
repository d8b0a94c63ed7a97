import type { JsonObject } from '@retinue/contracts';
import { recordOf, type Pair } from '../kit/pair-list';

export interface ServerForm {
  type: 'stdio' | 'http';
  command: string;
  args: string[];
  env: Pair[];
  url: string;
  headers: Pair[];
  /** Keys that the form has no field for, which it passes on. */
  rest: JsonObject;
}

export const BLANK_SERVER: ServerForm = {
  type: 'stdio',
  command: '',
  args: [],
  env: [],
  url: '',
  headers: [],
  rest: {},
};

const isObject = (value: unknown): value is JsonObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value);
const isText = (value: unknown): value is string => typeof value === 'string';
const isTextMap = (value: unknown): value is Record<string, string> =>
  isObject(value) && Object.values(value).every(isText);

export function configOf({ type, command, args, env, url, headers, rest }: ServerForm): JsonObject {
  const fields: JsonObject =
    type === 'stdio' ? { command, args, env: recordOf(env) } : { url, headers: recordOf(headers) };
  const filled = Object.entries(fields).filter(([, value]) => isText(value) || Object.keys(value!).length > 0);
  return { type, ...Object.fromEntries(filled), ...rest };
}

/** Undefined for what the form cannot hold without loss, such as a whole file or another transport. */
export function formOf(json: string): ServerForm | undefined {
  let config: unknown;
  try {
    config = JSON.parse(json);
  } catch {
    return json.trim() ? undefined : BLANK_SERVER;
  }
  if (!isObject(config)) return undefined;
  const {
    type = 'url' in config ? 'http' : 'stdio',
    command,
    args = [],
    env = {},
    url,
    headers = {},
    ...rest
  } = config;
  if (!Array.isArray(args) || !args.every(isText) || !isTextMap(env) || !isTextMap(headers)) return undefined;
  const has = (...keys: string[]) => keys.some((key) => key in config);
  if (type === 'stdio' && isText(command) && !has('url', 'headers'))
    return { ...BLANK_SERVER, command, args, env: Object.entries(env), rest };
  if (type === 'http' && isText(url) && !has('command', 'args', 'env'))
    return { ...BLANK_SERVER, type, url, headers: Object.entries(headers), rest };
  return undefined;
}
