import type { ToolDescriptor } from '../descriptor.js';
import { antigravity } from './antigravity.js';
import { claude } from './claude.js';
import { codebuddy } from './codebuddy.js';
import { codex } from './codex.js';
import { copilot } from './copilot.js';
import { cursor } from './cursor.js';
import { deveco } from './deveco.js';
import { dsh } from './dsh.js';
import { gemini } from './gemini.js';
import { grok } from './grok.js';
import { hermes } from './hermes.js';
import { kimi } from './kimi.js';
import { kiro } from './kiro.js';
import { mcode } from './mcode.js';
import { openclaw } from './openclaw.js';
import { opencode } from './opencode.js';
import { omp, pi } from './pi.js';
import { anyAcpAgent, dim, qoder, qoderCn, trae } from './plain-acp.js';
import { qwen } from './qwen.js';
import { qwenpaw } from './qwenpaw.js';
import { reasonix } from './reasonix.js';

/** The tools that a daemon looks for. A machine that has none is told how to install the first few. */
export const TOOLS: ToolDescriptor[] = [
  claude,
  codex,
  gemini,
  antigravity,
  codebuddy,
  copilot,
  cursor,
  deveco,
  dim,
  dsh,
  grok,
  hermes,
  kimi,
  kiro,
  mcode,
  omp,
  openclaw,
  opencode,
  pi,
  qoder,
  qoderCn,
  qwen,
  qwenpaw,
  reasonix,
  trae,
];

/** What a custom profile may name. */
export const PROTOCOL_FAMILIES = [...TOOLS, anyAcpAgent];

/** The failure reasons of stalled runs. "npm run generate" gives the contracts this list. */
export const STALL_REASONS = [...new Set(TOOLS.flatMap(({ stall }) => stall?.reason ?? []))];

export const toolById = (id: string): ToolDescriptor | undefined => PROTOCOL_FAMILIES.find((tool) => tool.id === id);
