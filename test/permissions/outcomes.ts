/** What each kind of caller gets: `ok`, or an error's code. */
const STRANGERS = { run: 'forbidden', machine: 'unauthenticated', nobody: 'unauthenticated' };
const all = (code, ...callers) => Object.fromEntries(callers.map((caller) => [caller, code]));

export const admins = (code) => all(code, 'admin', 'owner');
export const others = (code) => all(code, 'granted', 'member');

export const PEOPLE = {
  holder: 'ok',
  ...admins('ok'),
  ...others('ok'),
  outsider: 'ok',
  outsiderAtHome: 'ok',
  ...STRANGERS,
};
export const ANYONE = all('ok', ...Object.keys(PEOPLE));

/** @param atHome What an admin gets in another workspace: `ok` if the input names nothing of ours. */
export const members = (atHome = 'ok') => ({ ...PEOPLE, outsider: 'workspace_not_found', outsiderAtHome: atHome });
export const holderAndAdmins = (atHome) => ({ ...members(atHome), ...others('forbidden') });
export const adminsOnly = (atHome) => ({ ...holderAndAdmins(atHome), holder: 'forbidden' });
export const holderOnly = (atHome, refusal) => ({ ...members(atHome), ...admins(refusal), ...others(refusal) });

export const AGENT_VIEWERS = { ...members('agent_not_found'), member: 'agent_not_found' };
export const AGENT_MANAGERS = { ...AGENT_VIEWERS, granted: 'forbidden' };
export const TASK_MANAGERS = { ...members('task_not_found'), ...others('task_not_found') };

/** In place of an audit action, for a call that is no GET and still changes nothing. */
export const NO_CHANGE = 'no change';
/** In place of an audit action, for a change to what only its caller may know of. */
export const PRIVATE = 'private';

/**
 * A row of the matrix. `input` is called anew for each caller who should succeed, with the world and that caller.
 * `records` is the audit action that a success leaves, and `when` tells rows of one operation apart.
 */
export const row = (name, outcomes, input = () => ({}), records, when) => ({
  name,
  title: when ? `${name} ${when}` : name,
  outcomes,
  input: async (world, caller) => input(world, caller),
  records,
});
