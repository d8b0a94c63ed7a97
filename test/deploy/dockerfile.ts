/** Performs deploy/Dockerfile's steps with no container engine, each stage in a clean folder. */
import { cpSync, mkdirSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, posix } from 'node:path';
import { findProgram } from '@retinue/system-packages';
import { cached } from '@retinue/testing/paths';
import { execa } from 'execa';
import which from 'which';
import { baseImage, programsOfPackage, systemMounts, type Image } from './base-images.js';

const IMAGES = cached('deploy', 'images');
const COPYING = { recursive: true, verbatimSymlinks: true };

const statementsOf = (file: string): string[] =>
  readFileSync(file, 'utf8')
    // Comments go first, since one may stand between the lines of a statement.
    .replaceAll(/^ *#.*\n/gm, '')
    .replaceAll('\\\n', '')
    .split('\n')
    .filter(Boolean);

const assignments = (text: string): Record<string, string> =>
  Object.fromEntries(
    [...text.matchAll(/(\w+)=(?:"([^"]*)"|(\S*))/g)].map(([, name, quoted, bare]) => [name!, quoted ?? bare!]),
  );

function contextEntries(): string[] {
  const [first, ...exceptions] = statementsOf('.dockerignore');
  if (first !== '*') throw new Error('.dockerignore must leave out all that it does not name.');
  return exceptions.map((line) => line.slice(1));
}

/** This machine's way to its npm registry, which a build would have through its network. */
async function npmAccess(): Promise<{ mounts: string[]; env: Record<string, string | undefined> }> {
  const setting = async (name: string) => (await execa('npm', ['config', 'get', name])).stdout;
  const [userconfig, globalconfig, cache] = [
    await setting('userconfig'),
    await setting('globalconfig'),
    await setting('cache'),
  ];
  const cli = realpathSync(which.sync('npm'));
  const readable = ['/etc', '/run/systemd/resolve', userconfig, globalconfig, dirname(dirname(cli))];
  return {
    mounts: [
      ...readable.flatMap((path) => ['--ro-bind-try', path, path]),
      ['--bind', cache, cache, '--symlink', cli, '/usr/bin/npm'],
    ].flat(),
    env: {
      ...Object.fromEntries(
        Object.entries(process.env).filter(([name]) => /_proxy$|^npm_config_registry$/i.test(name)),
      ),
      npm_config_userconfig: userconfig,
      npm_config_globalconfig: globalconfig,
      npm_config_cache: cache,
      npm_config_prefix: '/usr/local',
    },
  };
}

/** Only one user can be mapped, so a step runs as the one that the images give files to. */
async function runStep(image: Image, script: string, args: Record<string, string>): Promise<void> {
  const npm = await npmAccess();
  const layer = image.layer!;
  const bwrap = [
    ['--bind', layer, '/', '--tmpfs', '/usr', '--bind', join(layer, 'usr/local'), '/usr/local'],
    '--unshare-user --uid 1000 --gid 1000 --unshare-pid --die-with-parent --proc /proc --tmpfs /tmp'.split(' '),
    systemMounts(image),
    npm.mounts,
    ['--chdir', image.workdir, 'sh', '-c', script],
  ].flat();
  const run = (command: string[]) =>
    execa(findProgram('bwrap')!.path, command, {
      env: { HOME: '/tmp', ...npm.env, ...args, ...image.env },
      extendEnv: false,
    });
  // The mount points that an empty step leaves are no part of the image.
  const before = readdirSync(layer);
  await run(bwrap.with(-1, ':'));
  const mountPoints = readdirSync(layer).filter((name) => !before.includes(name));
  const clear = () => mountPoints.forEach((name) => rmSync(join(layer, name), { recursive: true }));
  clear();
  await run(bwrap);
  clear();
}

export async function buildImages(): Promise<void> {
  rmSync(IMAGES, { recursive: true, force: true });
  const stages: Record<string, Image> = {};
  let image!: Image;
  let args: Record<string, string> = {};
  const inLayer = (path: string): string => join(image.layer!, posix.resolve(image.workdir, path));

  const instructions: Record<string, (text: string, words: string[]) => unknown> = {
    FROM(_, [from, , name]) {
      const parent = stages[from!] ?? baseImage(from!)!;
      image = stages[name!] = { ...structuredClone(parent), layer: join(IMAGES, name!) };
      args = {};
      mkdirSync(inLayer('/usr/local/bin'), { recursive: true });
      if (parent.layer) cpSync(parent.layer, image.layer!, COPYING);
    },
    WORKDIR(path) {
      image.workdir = path;
      mkdirSync(inLayer('.'), { recursive: true });
    },
    COPY(text, [flag, source, target]) {
      if (text === '. .') return contextEntries().forEach((entry) => cpSync(entry, inLayer(entry), COPYING));
      cpSync(join(stages[flag!.replace('--from=', '')]!.layer!, source!), inLayer(target!), COPYING);
    },
    RUN(script) {
      // The one step that is not performed: it needs the real base image.
      const packages = /apt-get install ([^&]*)/.exec(script)?.[1];
      if (!packages) return runStep(image, script, args);
      return packages.split(' ').forEach((name) => Object.assign(image.programs, programsOfPackage(name, image)));
    },
    ARG: (text) => Object.assign(args, assignments(text)),
    ENV: (text) => Object.assign(image.env, assignments(text)),
    USER: (user) => (image.user = user),
    CMD: (json) => (image.command = JSON.parse(json) as string[]),
    EXPOSE: () => undefined,
  };
  for (const statement of statementsOf('deploy/Dockerfile')) {
    const [name, ...words] = statement.split(/ +/);
    if (!instructions[name!]) throw new Error(`The test cannot perform ${name}.`);
    await instructions[name!]!(words.join(' '), words);
  }
  rmSync(stages.build!.layer!, { recursive: true });
  writeFileSync(join(IMAGES, 'images.json'), JSON.stringify(stages));
}

export function imageNamed(reference: string): Image {
  const stages = JSON.parse(readFileSync(join(IMAGES, 'images.json'), 'utf8')) as Record<string, Image>;
  const image = stages[/(?:^|\/)retinue-(\w+)/.exec(reference)?.[1] ?? ''] ?? baseImage(reference);
  if (!image) throw new Error(`The test has no image for ${reference}.`);
  return image;
}
