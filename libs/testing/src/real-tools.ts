import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { cached } from './paths.js';

const REAL_TOOLS = {
  claude: { name: '@anthropic-ai/claude-code', version: '2.1.358' },
};

export type RealTool = keyof typeof REAL_TOOLS;

const prefixOf = (tool: RealTool): string => cached('tools', `${tool}-${REAL_TOOLS[tool].version}`);

export const realToolPath = (tool: RealTool): string => join(prefixOf(tool), 'node_modules', '.bin', tool);

/** Into a cache, and not among the project's packages, where `npm start` would take it for one of the machine's own. */
export async function installRealTool(tool: RealTool, say: (line: string) => void): Promise<void> {
  if (existsSync(realToolPath(tool))) return;
  const { name, version } = REAL_TOOLS[tool];
  say(`Installing ${name} ${version} into .cache/tools…`);
  const draft = `${prefixOf(tool)}.draft`;
  rmSync(draft, { recursive: true, force: true });
  mkdirSync(draft, { recursive: true });
  writeFileSync(
    join(draft, 'package.json'),
    JSON.stringify({ dependencies: { [name]: version }, allowScripts: { [name]: true } }),
  );
  await execa('npm', ['install', '--prefix', draft, '--no-audit', '--no-fund', '--ignore-scripts=false'], {
    cwd: draft,
  });
  renameSync(draft, prefixOf(tool));
}
