/** Importing this gives a test file a stack of its own. */
import { createHash } from 'node:crypto';
import { Stack } from '@retinue/testing';
import { PASSWORD, unique } from '../permissions/world.js';

const DAY_MS = 86_400_000;

export let stack, owner, nobody;

beforeAll(async () => {
  stack = await Stack.start({ env: { RETINUE_FETCH_ALLOWED_NETWORKS: '127.0.0.1' } });
  ({ owner } = stack);
  nobody = stack.client();
});
afterAll(() => stack?.stop());

export const refused = (call, code) => expect(call).rejects.toMatchObject({ code });
export const daysUntil = (time) => time && Math.round((Date.parse(time) - Date.now()) / DAY_MS);
export const expire = (table, secret) =>
  stack.sql(`UPDATE access.${table} SET expires_at = now() WHERE hash = $1`, [
    createHash('sha256').update(secret).digest(),
  ]);
export const sharedWith = (...people) => ({
  permission_mode: 'public_to',
  invocation_targets: people.map(({ id }) => ({ target_type: 'member', target_id: id })),
});

/** A computer where this person is signed in, or nobody is. `json` runs a command that must succeed. */
export function computerOf(person = {}, env = {}) {
  const computer = stack.addMachine({ owner: person, env });
  computer.json = async (...args) => {
    const result = await computer.cli([...args, '--output', 'json']);
    expect(result).toMatchObject({ exitCode: 0 });
    return result.json();
  };
  return computer;
}

/** The first owner, as the only member of a new workspace. */
export async function founder() {
  const { id, slug } = await owner.api.createWorkspace({ name: unique() });
  return { ...owner, workspaceId: id, slug, api: stack.client(owner.token, id) };
}

export async function withPassword() {
  const person = await stack.addPerson();
  await person.api.setPassword({ password: PASSWORD });
  return person;
}

/** The person's client in a browser that has signed in. Its token is both halves of the session's. */
export async function inBrowser({ email, workspaceId }) {
  const response = await fetch(`${stack.url}/api/v1/sign-in/link`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ code: await stack.signInCode(email), session: true }),
  });
  const [, cookieHalf] = response.headers.get('set-cookie').split(/[=;]/);
  return stack.client((await response.json()).token + cookieHalf, workspaceId);
}
