import type { ToolDescriptor } from '../descriptor.js';
import { antigravity } from '../tools/antigravity.js';
import { cursor } from '../tools/cursor.js';
import { deveco } from '../tools/deveco.js';
import { dsh } from '../tools/dsh.js';
import { kiro } from '../tools/kiro.js';
import { anyAcpAgent, dim, qoder, qoderCn, trae } from '../tools/plain-acp.js';
import type { Rig } from './rig.js';

/** @param prefix What the tool puts before the names of its models. */
const standInFor = (tool: ToolDescriptor, prefix = ''): Rig => ({
  tool,
  source: { standIn: true },
  configure: (url, mcpServers) => ({
    env: { MODEL_BASE_URL: url },
    files: mcpServers && { [`${tool.home.path}/mcp.json`]: { mcpServers } },
  }),
  passEnv: 'MODEL_BASE_URL',
  model: `${prefix}large`,
  lists: [`${prefix}small`, `${prefix}large`],
  shell: (command) => ({ call: 'shell', input: { command } }),
  useMcp: (server, name) => [{ call: `${server}__${name}`, input: {} }],
});

/** The tools that cannot be installed, or that work only with their vendor's sign-in. */
export const STAND_IN_RIGS: Rig[] = [
  ...[antigravity, cursor, dim, kiro, qoder, qoderCn, trae].map((tool) => standInFor(tool)),
  standInFor(deveco, 'scripted/'),
  standInFor(dsh, 'deepseek-official/'),
  { ...standInFor(anyAcpAgent), profile: ['plain-agent', '--stdio'] },
];
