import { existsSync } from 'node:fs';
import { cp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { transformFile } from '@swc/core';
import { build } from 'esbuild';
import { noticesOf } from './notices.mjs';

const root = join(import.meta.dirname, '..');

/** @type {{ projects: Record<string, { sourceRoot: string }> }} */
const { projects } = JSON.parse(await readFile(join(root, 'nest-cli.json'), 'utf8'));
const {
  cli,
  'runtime-daemon': daemon,
  ...servers
} = Object.fromEntries(Object.entries(projects).map(([name, { sourceRoot }]) => [name, `${sourceRoot}/main.ts`]));

/**
 * esbuild cannot emit the decorator metadata that Nest injects by.
 * @type {import('esbuild').Plugin}
 */
const swc = {
  name: 'swc',
  setup: (bundler) =>
    bundler.onLoad({ filter: /\.ts$/ }, async ({ path }) => ({
      contents: (await transformFile(path, { configFile: join(root, '.swcrc'), sourceMaps: 'inline' })).code,
    })),
};

/** These read their own `.proto` files at run time, so the files are copied into `dist/protos`. */
const protoFolders = { '@grpc/reflection': 'build/proto', 'grpc-health-check': 'proto' };

/**
 * Points their `__dirname` at the copies. Their code is in `dist/chunks`, as the gateway and standalone share it.
 * @type {import('esbuild').Plugin}
 */
const relocateProtos = {
  name: 'relocate-protos',
  setup: (bundler) =>
    bundler.onLoad(
      { filter: new RegExp(`/(${Object.keys(protoFolders).join('|')})/build/.*\\.js$`) },
      async ({ path }) => {
        const copy = JSON.stringify(`../protos/${relative(join(root, 'node_modules'), dirname(path))}`);
        const source = await readFile(path, 'utf8');
        return { contents: source.replaceAll('__dirname', `require('node:path').join(bundleDirectory, ${copy})`) };
      },
    ),
};

/** Optional peers that Nest, TypeORM and pg name, and that Retinue never loads. */
const optionalPeers = [
  '@fastify/static',
  '@fastify/view',
  '@nestjs/platform-express',
  '@nestjs/websockets',
  'amqp-connection-manager',
  'amqplib',
  'class-transformer',
  'expo-sqlite',
  'kafkajs',
  'mqtt',
  'pg-native',
];

/**
 * Dependencies are bundled too: a process then starts without resolving thousands of files.
 * @param {Record<string, string | undefined>} entries
 * @param {string} outdir
 * @param {import('esbuild').BuildOptions} [overrides]
 */
const bundle = (entries, outdir, overrides) =>
  build({
    absWorkingDir: root,
    entryPoints: Object.entries(entries).map(([out, path]) => ({ out, in: String(path) })),
    outdir,
    chunkNames: 'chunks/[name]-[hash]',
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    target: 'node20',
    keepNames: true,
    // A process keeps its source in memory. Names stay, so that a stack trace can be read without the maps.
    minifyWhitespace: true,
    lineLimit: 200,
    sourcemap: true,
    sourcesContent: false,
    metafile: true,
    external: optionalPeers,
    // Its default build, UMD, hides its own requires from the bundler.
    alias: { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' },
    plugins: [swc, relocateProtos],
    loader: { '.md': 'text' },
    define: { bundleDirectory: 'import.meta.dirname' },
    logLevel: 'warning',
    banner: {
      js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
    },
    ...overrides,
  });

// The console has a build of its own.
const earlier = (await readdir(join(root, 'dist')).catch(() => [])).filter((name) => name !== 'console');
await Promise.all(
  [...earlier.map((name) => `dist/${name}`), '.cache/scripts', '.cache/blank-database'].map((path) =>
    rm(join(root, path), { recursive: true, force: true }),
  ),
);
// Separate bundles, so that the CLI and the daemon share no chunk with the servers.
const programs = Promise.all([
  bundle(servers, 'dist'),
  bundle({ cli }, 'dist'),
  bundle({ 'runtime-daemon': daemon }, 'dist'),
  bundle({ 'mcp-probe': 'services/runtime-daemon/src/questions/mcp-probe.ts' }, 'dist', { splitting: false }),
  bundle({ 'limit-watcher': 'services/runtime-daemon/src/limits/watcher.ts' }, 'dist', { splitting: false }),
  // Every run waits for this one, and Node starts a script sooner than a module.
  bundle({ listener: 'services/runtime-daemon/src/network/listener.ts' }, 'dist', {
    splitting: false,
    format: 'cjs',
    banner: {},
    outExtension: { '.js': '.cjs' },
  }),
]);
await Promise.all([
  programs.then((bundles) => writeFile(join(root, 'dist/licenses.md'), noticesOf(root, bundles))),
  ...Object.entries(protoFolders).map(([name, folder]) =>
    cp(join(root, 'node_modules', name, folder), join(root, 'dist/protos', name, folder), { recursive: true }),
  ),
  bundle(
    {
      generate: 'scripts/generate.ts',
      offline: 'scripts/offline.ts',
      demo: 'scripts/demo.ts',
      'keep-stack': 'scripts/keep-stack.ts',
      // It borrows from the tests, so an image is built without it.
      ...(existsSync(join(root, 'bench')) && { bench: 'bench/main.ts' }),
    },
    '.cache/scripts',
    { packages: 'external', alias: {} },
  ),
  bundle(
    { tool: 'libs/testing/src/stand-in/tool.ts', 'mcp-server': 'libs/testing/src/stand-in/mcp-server.ts' },
    '.cache/stand-ins',
    { splitting: false, sourcemap: false },
  ),
  bundle({ 'any-tool': 'libs/harnesses/src/rigs/stand-ins/main.ts' }, '.cache/stand-ins', {
    splitting: false,
    sourcemap: false,
    minify: true,
    keepNames: false,
    outExtension: { '.js': '.mjs' },
  }),
]);
