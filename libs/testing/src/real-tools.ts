import { existsSync, mkdirSync, realpathSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, delimiter, dirname, join } from 'node:path';
import type { NpmSource, Rig } from '@retinue/harnesses/rigs/index';
import { execa } from 'execa';
import which from 'which';
import { cached } from './paths.js';

type Say = (line: string) => void;

const NODE_24 = '24.16.0';
/** The system's own, which any user can run. A version manager keeps its Pythons in one user's home. */
const SYSTEM_PYTHON = '/usr/bin/python3';
const SUITS_THE_TOOLS = 'import ensurepip, sys; assert (3, 11) <= sys.version_info < (3, 14)';

const releaseOf = ({ tool, source }: Rig): string =>
  `${tool.testedVersion}${('suffix' in source && source.suffix) || ''}`;
const prefixOf = (rig: Rig): string => cached('tools', `${rig.tool.id}-${releaseOf(rig)}`);

const node24 = (): string =>
  process.versions.node.localeCompare(NODE_24, 'en', { numeric: true }) >= 0
    ? process.execPath
    : cached('tools', `node-${NODE_24}`, 'bin', 'node');

/** What a machine needs on its PATH for this tool, by name. */
export function programsOf(rig: Rig): Record<string, string> {
  const { tool, source } = rig;
  if ('standIn' in source) return { [rig.profile?.[0] ?? tool.executable]: cached('stand-ins', 'any-tool.mjs') };
  if (process.env.TIER === 'quick') throw new Error('The quick tests have no real tool. Mark this test as slow.');
  if ('pypi' in source) return { [tool.executable]: join(prefixOf(rig), 'bin', tool.executable) };
  const names = [tool.executable, ...(source.alsoRuns ?? [])];
  return {
    ...Object.fromEntries(names.map((name) => [name, join(prefixOf(rig), 'node_modules', '.bin', name)])),
    ...(source.needsNode24 && { node: node24() }),
  };
}

async function fromCondaForge(prefix: string, spec: string, say: Say): Promise<void> {
  if (!which.sync('micromamba', { nothrow: true }))
    throw new Error(`Some tools need ${spec}. Install that, or install micromamba to have it fetched.`);
  say(`Installing ${spec} from conda-forge into .cache/tools…`);
  await execa('micromamba', ['create', '-y', '-p', prefix, '-c', 'conda-forge', spec]);
}

/** A Python environment cannot be moved once it is made, so a file in it says that it is whole. */
async function installFromPyPi(rig: Rig, name: string, say: Say): Promise<void> {
  if (existsSync(join(prefixOf(rig), '.installed'))) return;
  rmSync(prefixOf(rig), { recursive: true, force: true });
  mkdirSync(dirname(prefixOf(rig)), { recursive: true });
  const prefix = join(realpathSync(dirname(prefixOf(rig))), basename(prefixOf(rig)));
  say(`Installing ${name} ${releaseOf(rig)} into .cache/tools…`);
  const { failed } = await execa(SYSTEM_PYTHON, ['-c', SUITS_THE_TOOLS], { reject: false });
  await (failed ? fromCondaForge(prefix, 'python=3.12', say) : execa(SYSTEM_PYTHON, ['-m', 'venv', prefix]));
  await execa(join(prefix, 'bin', 'python3'), ['-m', 'pip', 'install', `${name}==${releaseOf(rig)}`]);
  writeFileSync(join(prefix, '.installed'), '');
}

/** Into a cache, and not among the project's packages, where `npm start` would take it for one of the machine's own. */
export async function installRealTool(rig: Rig, say: Say): Promise<void> {
  if ('pypi' in rig.source) await installFromPyPi(rig, rig.source.pypi, say);
  if ('npm' in rig.source) await installFromNpm(rig, rig.source, say);
}

async function installFromNpm(rig: Rig, source: NpmSource, say: Say): Promise<void> {
  const { npm, beside, alsoRuns = [], builds = [], needsNode24 } = source;
  if (needsNode24 && !existsSync(node24())) await fromCondaForge(dirname(dirname(node24())), `nodejs=${NODE_24}`, say);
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
