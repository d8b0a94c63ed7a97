import { once } from 'node:events';
import { get } from 'node:http';
import { ownPort, Stack, until } from '@retinue/testing';

let stack;

beforeAll(async () => {
  stack = await Stack.start();
});
afterAll(() => stack?.stop());

/** Says whether the gateway invites the client to send its next request on the same connection. */
async function connectionHeaderOf(port, path) {
  const headers = { authorization: `Bearer ${stack.owner.token}`, connection: 'keep-alive' };
  const request = get(`http://127.0.0.1:${port}/api/v1/workspaces/${stack.owner.workspaceId}${path}`, { headers });
  const [response] = await once(request, 'response');
  response.destroy();
  return `${response.statusCode} ${response.headers.connection}`;
}

it('offers no connection for reuse that it is going to close when it stops', async () => {
  const port = await ownPort();
  const gateway = await stack.startService('gateway', {
    RETINUE_PORT: String(port),
    RETINUE_GRPC_PORT: '0',
    RETINUE_SHUTDOWN_DELAY: '15s',
  });
  try {
    expect(await connectionHeaderOf(port, '/agents')).toBe('200 keep-alive');
    // It cannot know, when a stream opens, whether it will be stopping when that ends.
    expect(await connectionHeaderOf(port, '/events')).toBe('200 close');

    process.kill(gateway.pid, 'SIGTERM');
    await until('it to begin leaving', async () => (await connectionHeaderOf(port, '/agents')) === '200 close');
  } finally {
    await gateway.stop('SIGKILL');
  }
});
