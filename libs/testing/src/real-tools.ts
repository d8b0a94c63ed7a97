import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import type { Rig } from '@retinue/harnesses/rigs/index';
import { execa } from 'execa';
import which from 'which';
import { cached } from './paths.js';

type Say = (line: string) => void;

const NODE_24 = '24.16.0';

const prefixOf = ({ tool }: Rig): string => cached('tools', `${tool.id}-${tool.testedVersion}`);

const node24 = (): string =>
  process.versions.node.localeCompare(NODE_24, 'en', { numeric: true }) >= 0
    ? process.execPath
    : cached('tools', `node-${NODE_24}`, 'bin', 'node');

/** What a machine needs on its PATH for this tool, by name. */
export function programsOf(rig: Rig): Record<string, string> {
  const { tool, source } = rig;
  const names = [tool.executable, ...(source.alsoRuns ?? [])];
  return {
    ...Object.fromEntries(names.map((name) => [name, join(prefixOf(rig), 'node_modules', '.bin', name)])),
    ...(source.needsNode24 && { node: node24() }),
  };
}

async function obtainNode24(say: Say): Promise<void> {
  if (existsSync(node24())) return;
  if (!which.sync('micromamba', { nothrow: true }))
    throw new Error(
      `Some tools need Node ${NODE_24} or later. Run this with such a Node, or install micromamba to have it fetched.`,
    );
  say(`Installing Node ${NODE_24} from conda-forge into .cache/tools…`);
  await execa('micromamba', [
    'create',
    '-y',
    '-p',
    dirname(dirname(node24())),
    '-c',
    'conda-forge',
    `nodejs=${NODE_24}`,
  ]);
}

/** Into a cache, and not among the project's packages, where `npm start` would take it for one of the machine's own. */
export async function installRealTool(rig: Rig, say: Say): Promise<void> {
  const { npm, beside, alsoRuns = [], builds = [], needsNode24 } = rig.source;
  if (needsNode24) await obtainNode24(say);
  if (existsSync(prefixOf(rig))) return;
  say(`Installing ${npm} ${rig.tool.testedVersion} into .cache/tools…`);
  const draft = `${prefixOf(rig)}.draft`;
  rmSync(draft, { recursive: true, force: true });
  mkdirSync(draft, { recursive: true });
  const allowScripts = Object.fromEntries([npm, ...alsoRuns, ...builds].map((name) => [name, true]));
  const dependencies = { [npm]: rig.tool.testedVersion, ...beside };
  writeFileSync(join(draft, 'package.json'), JSON.stringify({ dependencies, allowScripts }));

  const node = needsNode24 ? node24() : process.execPath;
  const { stdout: userconfig } = await execa('npm', ['config', 'get', 'userconfig']);
  await execa('npm', ['install', '--prefix', draft, '--no-audit', '--no-fund', '--ignore-scripts=false'], {
    cwd: draft,
    env: {
      // An install script may write to the home, and one that compiles needs the headers of the Node that will run it.
      HOME: join(draft, '.home'),
      npm_config_userconfig: userconfig,
      npm_config_nodedir: dirname(dirname(node)),
      PATH: [dirname(node), process.env.PATH].join(delimiter),
    },
  });
  rmSync(join(draft, '.home'), { recursive: true, force: true });
  renameSync(draft, prefixOf(rig));
}
