import type { Bus } from '@retinue/bus';
import { findRuntime, RetinueError, runtimeNotFound, type Member, type Runtime } from '@retinue/contracts';
import { toolById, type ToolDescriptor } from '@retinue/harnesses';

export async function loadRuntime(
  bus: Bus,
  { workspace_id }: Member,
  runtimeId: string,
): Promise<Runtime & { tool: ToolDescriptor }> {
  const runtime = await bus.ask(findRuntime, { workspace_id, runtime_id: runtimeId });
  const tool = runtime && toolById(runtime.provider);
  if (!runtime || !tool) throw runtimeNotFound();
  return { ...runtime, tool };
}

/** An agent there spends the machine owner's sign-in, so admins get no exception. */
export function assertMayPlaceOn(runtime: Runtime, actor: Member): void {
  if (runtime.visibility === 'private' && runtime.owner_id !== actor.user_id) {
    throw new RetinueError('runtime_private', `The runtime "${runtime.name}" is private. Ask its owner to share it.`);
  }
}
