import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import type { Socket } from 'node:net';
import { until } from '@retinue/flow';
import { readJsonFile } from '@retinue/home';
import { cached, temporaryDirectory } from './paths.js';
import { StackClient, type StackAddress } from './stack-client.js';

type Kept = StackAddress & { firstOwner: string };

/** Jest gives each file new globals, so what a worker's files share has to be on disk. */
const addressFile = cached(`stack-${process.pid}-${Math.round(performance.timeOrigin)}.json`);

function startKeeper(): Promise<Kept> {
  const keeper = spawn(process.execPath, [cached('scripts', 'keep-stack.js'), addressFile], {
    stdio: ['pipe', 'ignore', 'inherit'],
  });
  // The pipe closes when the worker ends, and must not keep it alive until then.
  (keeper.stdin as Socket).unref();
  keeper.unref();
  const isUp = (): Kept | undefined => {
    if (keeper.exitCode !== null) throw new Error('The shared stack did not start. Its error is printed above.');
    return readJsonFile<Kept>(addressFile);
  };
  return until('the shared stack to start', isUp, 80_000);
}

/**
 * Gives a test file a new workspace named Main, with a new owner, on the stack of its Jest worker. A worker runs one file at a time.
 * A file that stops a service, or needs other settings, uses `Stack.start`.
 */
export async function sharedStack(): Promise<StackClient> {
  const { firstOwner, ...address } = readJsonFile<Kept>(addressFile) ?? (await startKeeper());
  const stack = new StackClient(temporaryDirectory(), address);
  const slug = `main-${randomUUID().slice(0, 8)}`;
  const workspace = await stack.client(firstOwner).createWorkspace({ name: 'Main', slug });
  const api = stack.client(firstOwner, workspace.id);
  const { invite_code } = await api.inviteMember({ email: `owner-${slug}@example.com` });
  stack.owner = stack.personFrom(await stack.client().acceptInvitation({ code: invite_code }));
  await api.setMemberRole({ user_id: stack.owner.id, role: 'owner' });
  await api.removeMember({ user_id: (await api.getMe({})).id });
  return stack;
}
