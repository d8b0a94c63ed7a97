import { cached, script, Stack } from '@retinue/testing';
import { execa } from 'execa';

const python = cached('interop/venv/bin/python');
let stack, machine;

beforeAll(async () => {
  stack = await Stack.start();
  machine = await stack.startDaemon();
});
afterAll(() => stack?.stop());

describe.each([
  ['TypeScript', [process.execPath, cached('interop/examples/typescript/run-agent.js')]],
  ['Python', [python, cached('interop/examples/python/run_agent.py')]],
  ['Go', [cached('interop/examples/go/run-agent')]],
])('the %s example', (_, [program, ...args]) => {
  const example = (prompt, token = stack.owner.token) =>
    execa(program, [...args, prompt], {
      reject: false,
      extendEnv: false,
      env: {
        RETINUE_SERVER_URL: stack.url,
        RETINUE_GRPC_ADDRESS: stack.grpcAddress,
        RETINUE_TOKEN: token,
        RETINUE_WORKSPACE_ID: stack.owner.workspaceId,
      },
    });

  it('creates an agent, runs it and prints the transcript', async () => {
    const prompt = script({ call: 'Read', input: { path: 'a' }, output: 'b' }, { stream: ['Grüße, ', '世界\n\n🙂'] });
    expect(await example(prompt)).toMatchObject({
      stderr: '',
      stdout: `runtime ${machine.runtime.name}: online\n\n[Read]\nGrüße, 世界\n\n🙂\ntask completed`,
      exitCode: 0,
    });
  });

  it('fails when the task does', async () => {
    expect(await example(script({ result: 'out of ideas', is_error: true }))).toMatchObject({
      stdout: expect.stringMatching(/task failed$/),
      stderr: expect.stringContaining('out of ideas'),
      exitCode: 1,
    });
  });

  it('reports a refused token', async () => {
    expect(await example('hello', 'wrong')).toMatchObject({
      stderr: expect.stringMatching(/unauthenticated/i),
      exitCode: 1,
    });
  });
});

it('describes by reflection what protoc reads from the .proto', async () => {
  const args = ['test/interop/compare_reflection.py', stack.grpcAddress, cached('interop/retinue.binpb')];
  const { stdout } = await execa(python, args, { extendEnv: false });
  expect(stdout.split('\n')).toEqual([
    'google/protobuf/struct.proto matches',
    'google/protobuf/timestamp.proto matches',
    'retinue.proto matches',
  ]);
});
