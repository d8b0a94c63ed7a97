import { mayRead, maySeeReceipt } from './audience.js';

const member = (user_id, role = 'member', workspace_id = 'here') => ({ kind: 'member', user_id, role, workspace_id });
const runIn = (conversation_id) => ({ kind: 'run', workspace_id: 'here', originator_id: 'asker', conversation_id });
const READERS = {
  originator: member('asker'),
  owner: member('owner'),
  admin: member('admin', 'admin'),
  member: member('other'),
  'own run': runIn('talk'),
  'other run': runIn('other talk'),
  'admin elsewhere': member('asker', 'admin', 'there'),
};
const taskFor = (audience) => ({
  workspace_id: 'here',
  conversation_id: 'talk',
  originator_id: 'asker',
  owner_id: 'owner',
  audience,
});
const whoMay = (rule, task) => Object.keys(READERS).filter((name) => rule(READERS[name], task));

it.each([
  ['originator', ['originator', 'own run']],
  ['managers', ['originator', 'owner', 'admin', 'own run']],
  ['workspace', ['originator', 'owner', 'admin', 'member', 'own run']],
])('shows a task with the audience "%s" to %j', (audience, readers) => {
  expect(whoMay(mayRead, taskFor(audience))).toEqual(readers);
});

it('keeps the receipt from those who only share the workspace', () => {
  const seesReceipt = (reader, task) => mayRead(reader, task) && maySeeReceipt(reader, task);
  expect(whoMay(seesReceipt, taskFor('workspace'))).toEqual(['originator', 'owner', 'admin', 'own run']);
});
