/** Importing this gives a test file a stack of its own, with a public runtime. */
import { Stack } from '@retinue/testing';

export const PNG = Buffer.from('89504e470d0a1a0a0000000d49484452', 'hex');
export const SHARED = { permission_mode: 'public_to', invocation_targets: [{ target_type: 'workspace' }] };

export let stack, api, machine, runtime_id, admin, member;

beforeAll(async () => {
  stack = await Stack.start({ separate: true });
  api = stack.owner.api;
  machine = await stack.startDaemon();
  runtime_id = machine.runtime.id;
  await api.setRuntimeVisibility({ runtime_id, visibility: 'public' });
  [admin, member] = [await stack.addPerson('admin'), await stack.addPerson()];
});
afterAll(() => stack?.stop());

export const add = (fields, owner) => stack.addAgent(machine, fields, owner);
export const starter = (label = 'Review', prompt = 'Review it.') => ({ label, prompt });
