/** Fetches and builds what the interop tests run, since they themselves have no network. */
import { cpSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { build } from 'esbuild';
import { execa } from 'execa';

const cache = resolve('.cache/interop');
const [python, tools, examples] = [join(cache, 'venv/bin/python'), join(cache, 'bin'), join(cache, 'examples')];
const [inPython, inGo] = [join(examples, 'python'), join(examples, 'go')];
const run = execa({ stdio: 'inherit' });

console.error('Preparing the Python and Go clients…');
rmSync(examples, { recursive: true, force: true });
cpSync('docs/examples', examples, { recursive: true });

await run`python3 -m venv ${join(cache, 'venv')}`;
await run`${python} -m pip install --quiet --disable-pip-version-check -r test/interop/requirements.txt`;
await run({ cwd: inGo, env: { GOBIN: tools } })`go install tool`;

await run(python, [
  '-m',
  'grpc_tools.protoc',
  '-Iapi',
  `--python_out=${inPython}`,
  `--grpc_python_out=${inPython}`,
  ...['go', 'go-grpc'].flatMap((plugin) => [
    `--plugin=${join(tools, `protoc-gen-${plugin}`)}`,
    `--${plugin}_out=module=retinue:${inGo}`,
  ]),
  `--descriptor_set_out=${join(cache, 'retinue.binpb')}`,
  '--include_imports',
  'retinue.proto',
]);
await run({ cwd: inGo })`go build -buildvcs=false -o run-agent .`;
await build({ entryPoints: ['docs/examples/typescript/run-agent.ts'], outdir: join(examples, 'typescript') });
