import { randomBytes } from 'node:crypto';
import { request } from 'node:http';
import { BLOB_BUCKET } from '@retinue/bus';
import { sharedStack, simulateMachine, until } from '@retinue/testing';

const MIB = 2 ** 20;
let stack, api, streams, skill;

beforeAll(async () => {
  stack = await sharedStack();
  ({ api } = stack.owner);
  ({ streams } = await (await stack.nats()).jetstreamManager());
  skill = await api.createSkill({ name: 'files', content: 'Read the files.' });
});
afterAll(() => stack?.stop());

const urlOf = (path) => `${stack.url}/api/v1/workspaces/${stack.owner.workspaceId}${path}`;
const headersOf = ({ token }) => ({ authorization: `Bearer ${token}`, 'content-type': 'application/octet-stream' });
const send = (method, path, body, { person = stack.owner, headers } = {}) =>
  fetch(urlOf(path), { method, body, duplex: 'half', headers: { ...headersOf(person), ...headers } });
const putFile = (name, body, options) => send('PUT', `/skills/${skill.id}/files?path=${name}`, body, options);
const download = ({ id }) => fetch(urlOf(`/skills/${skill.id}/files/${id}`), { headers: headersOf(stack.owner) });
const codeOf = async (response) => (await (await response).json()).code;

/** A removed object leaves a small marker, which is far less than any part. */
const storedMib = () =>
  streams.info(`OBJ_${BLOB_BUCKET}`).then(
    ({ state }) => Math.floor(state.bytes / MIB),
    () => 0,
  );
const blobsRemoved = () => until('the blob store to empty', async () => (await storedMib()) === 0);

/** Starts an upload, and waits until part of it is stored. */
async function startUpload(name, person = stack.owner) {
  await blobsRemoved();
  const upload = request(urlOf(`/skills/${skill.id}/files?path=${name}`), {
    method: 'PUT',
    headers: headersOf(person),
  });
  upload.on('error', () => undefined).write(randomBytes(2 * MIB));
  await until('a part to be stored', storedMib);
  return upload;
}
const paths = async () => (await api.getSkill({ skill_id: skill.id })).files.map(({ path }) => path);

it.each([0, 1, MIB, 3 * MIB + 1])('takes and gives back a file of %d bytes as itself', async (size) => {
  const content = randomBytes(size);
  const file = await (await putFile('data.bin&executable=true', content)).json();
  expect(file).toMatchObject({ path: 'data.bin', executable: true });

  const response = await download(file);
  expect(response.headers.get('content-length')).toBe(String(size));
  expect(Buffer.from(await response.arrayBuffer()).equals(content)).toBe(true);
  const asJson = await api.getSkillFile({ skill_id: skill.id, file_id: file.id });
  expect(asJson.content === content.toString('base64')).toBe(true);
  await blobsRemoved();
});

it('takes an avatar as the body', async () => {
  const { runtimes } = await simulateMachine(stack, { claude: [] });
  const agent = await api.createAgent({ name: 'Pictured', runtime_id: runtimes.claude.id });
  const image = Buffer.concat([Buffer.from('89504e470d0a1a0a', 'hex'), randomBytes(100)]);
  const { avatar_url } = await (await send('PUT', `/agents/${agent.id}/avatar`, image)).json();

  const response = await fetch(stack.url + avatar_url, { headers: headersOf(stack.owner) });
  expect(response.headers.get('content-type')).toBe('image/png');
  expect(Buffer.from(await response.arrayBuffer())).toEqual(image);
});

it('takes bytes from the client, with the other fields beside them', async () => {
  const data = randomBytes(100);
  const file = await api.putSkillFile({ skill_id: skill.id, path: 'bin/a b&c+é', data, executable: true });
  expect(file).toMatchObject({ path: 'bin/a b&c+é', executable: true });
  expect(Buffer.from(await (await download(file)).arrayBuffer())).toEqual(data);
});

it('tells a repeated import from another one by its content', async () => {
  const importing = (text) =>
    send('POST', '/skill-imports', `---\nname: imported\n---\n${text}`, { headers: { 'idempotency-key': 'one' } });
  const first = await (await importing('Review.')).json();
  expect(first).toMatchObject({ status: 'created', skill: { name: 'imported' } });
  expect((await (await importing('Review.')).json()).skill.id).toBe(first.skill.id);
  expect(await codeOf(importing('Merge.'))).toBe('idempotency_key_reused');
});

it("refuses a file over its field's limit, whether or not its size was announced", async () => {
  const content = Buffer.alloc(8 * MIB + 1);
  expect(await codeOf(putFile('large.bin', content))).toBe('body_too_large');
  expect(await codeOf(putFile('large.bin', new Blob([content]).stream()))).toBe('body_too_large');
  await blobsRemoved();
});

it('stores nothing for a stranger, and takes such a body only where the contract does', async () => {
  const published = async () => (await streams.info(`OBJ_${BLOB_BUCKET}`)).state.last_seq;
  await putFile('first.bin', 'x');
  await until('every blob to be removed', async () => {
    const bucket = await (await stack.nats()).jetstream().views.os(BLOB_BUCKET);
    return (await bucket.list()).length === 0;
  });
  const before = await published();
  expect(await codeOf(putFile('a.bin', 'x', { person: { token: 'unknown' } }))).toBe('unauthenticated');
  expect(await codeOf(putFile('a.bin', 'x', { person: await stack.addOutsider() }))).toBe('workspace_not_found');
  expect(await codeOf(send('POST', '/issues', '{"title":"Bytes"}'))).toBe('invalid_input');
  expect(await published()).toBe(before);
  expect(await codeOf(download({ id: skill.id }))).toBe('file_not_found');
});

it('keeps nothing of an upload that breaks off', async () => {
  (await startUpload('broken.bin')).destroy();
  await blobsRemoved();
  expect(await paths()).not.toContain('broken.bin');
});

it('refuses an upload whose token was revoked while it was being sent', async () => {
  const { id, token } = await api.createToken({ name: 'short-lived' });
  const upload = await startUpload('late.bin', { token });
  await api.revokeToken({ token_id: id });
  const { statusCode } = await new Promise((resolve) => upload.on('response', resolve).end());
  upload.destroy();
  expect(statusCode).toBe(401);
  expect(await paths()).not.toContain('late.bin');
});
