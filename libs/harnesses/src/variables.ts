import { TOOLS } from './tools/index.js';

const RESERVED = new Set([
  ...'HOME PATH USER SHELL TERM TMPDIR TMP TEMP'.split(' '),
  ...TOOLS.flatMap(({ reservedEnv = [], env = {}, home }) =>
    [reservedEnv, Object.keys(env), home.variable ?? []].flat(),
  ),
]);

/** Names that no agent may set, in any letter case and on any tool, since an agent can move between tools. */
export const isReservedVariable = (name: string): boolean =>
  /^(RETINUE|MULTICA)_/i.test(name) || RESERVED.has(name.toUpperCase());
