import { randomBytes } from 'node:crypto';
import { simulateMachine } from '@retinue/testing';
import { adminsOnly, ANYONE, holderAndAdmins, members, NO_CHANGE, PEOPLE, row } from './outcomes.js';
import { newEmail, PASSWORD, unique } from './world.js';

const named = () => ({ name: unique() });
const computer = () => ({ daemon_id: unique(), name: 'Laptop' });
const passwords = { password: PASSWORD, current_password: PASSWORD };
const invite = (w) => w.admin.api.inviteMember({ email: newEmail() });
const newMember = async (w) => ({ user_id: (await w.stack.addPerson()).id });
const NO_PROVIDER = Object.fromEntries(Object.keys(ANYONE).map((caller) => [caller, 'sign_in_method_off']));
const OWNERS_ONLY = { ...adminsOnly('member_not_found'), admin: 'forbidden' };

async function newOwner(w) {
  const member = await newMember(w);
  await w.owner.api.setMemberRole({ ...member, role: 'owner' });
  return member;
}

async function orphanedAgent(w) {
  const leaver = await w.stack.addPerson();
  const { runtimes } = await simulateMachine(w.stack, { claude: [] }, leaver);
  const { id: agent_id } = await w.stack.addAgent({ runtime: runtimes.claude }, {}, leaver);
  await w.owner.api.removeMember({ user_id: leaver.id });
  return { agent_id, owner_id: w.holder.id };
}

async function doomedWorkspace(w, caller) {
  if (caller !== w.owner) return { confirm: 'main' };
  const { id, slug } = await w.owner.api.createWorkspace(named());
  return { workspace_id: id, confirm: slug };
}

async function credentials(w) {
  await (w.hasPassword ??= w.api.setPassword(passwords));
  return { email: w.holder.email, password: PASSWORD };
}

export const PEOPLE_ROWS = [
  row('getMe', PEOPLE),
  row('getSignInMethods', ANYONE),
  row('startProviderSignIn', NO_PROVIDER, undefined, NO_CHANGE, 'with no provider'),
  row(
    'finishProviderSignIn',
    NO_PROVIDER,
    () => ({ verifier: 'v'.repeat(43), query: '?code=c' }),
    NO_CHANGE,
    'with no provider',
  ),
  row('listTokens', PEOPLE),
  row('createToken', PEOPLE, named, 'token.created'),
  row(
    'revokeToken',
    {
      ...PEOPLE,
      ...Object.fromEntries(
        ['admin', 'owner', 'granted', 'member', 'outsider', 'outsiderAtHome'].map((caller) => [
          caller,
          'token_not_found',
        ]),
      ),
    },
    async (w) => ({ token_id: (await w.api.createToken(named())).id }),
    'token.revoked',
  ),
  row('signOut', PEOPLE, undefined, NO_CHANGE, 'with a personal token'),
  row('approveSignIn', PEOPLE, () => ({ challenge: randomBytes(32).toString('hex') }), 'token.approved'),
  row('setPassword', PEOPLE, () => passwords, 'member.password_changed'),
  row('signInWithPassword', ANYONE, credentials, 'token.created'),
  row('redeemSignInLink', ANYONE, async (w) => ({ code: await w.stack.signInCode(w.holder.email) }), 'token.created'),

  row('listWorkspaces', PEOPLE),
  row('createWorkspace', PEOPLE, named, 'workspace.created'),
  row('getWorkspace', members()),
  row('updateWorkspace', adminsOnly(), () => ({ description: unique() }), 'workspace.updated'),
  row('updateWorkspace', adminsOnly(), () => ({ network: 'internet' }), 'workspace.updated', 'of its network'),
  row('deleteWorkspace', { ...OWNERS_ONLY, outsiderAtHome: 'forbidden' }, doomedWorkspace, 'workspace.deleted'),

  row('listMembers', members()),
  row('removeMember', adminsOnly('member_not_found'), newMember, 'member.removed'),
  row('removeMember', OWNERS_ONLY, newOwner, 'member.removed', 'of an owner'),
  row(
    'setMemberRole',
    adminsOnly('member_not_found'),
    async (w) => ({ ...(await newMember(w)), role: 'admin' }),
    'member.role_changed',
  ),
  row(
    'setMemberRole',
    OWNERS_ONLY,
    async (w) => ({ ...(await newMember(w)), role: 'owner' }),
    'member.role_changed',
    'to owner',
  ),
  row(
    'setMemberRole',
    OWNERS_ONLY,
    async (w) => ({ ...(await newOwner(w)), role: 'member' }),
    'member.role_changed',
    'of an owner',
  ),
  row('setAgentOwner', adminsOnly('agent_not_found'), orphanedAgent, 'agent.owner_changed'),
  row('listInvitations', adminsOnly()),
  row('inviteMember', adminsOnly(), () => ({ email: newEmail() }), 'member.invited'),
  row(
    'revokeInvitation',
    adminsOnly('invitation_not_found'),
    async (w) => ({ invitation_id: (await invite(w)).id }),
    'member.invitation_revoked',
  ),
  row('previewInvitation', ANYONE, async (w) => ({ code: (await invite(w)).invite_code }), NO_CHANGE),
  row('acceptInvitation', ANYONE, async (w) => ({ code: (await invite(w)).invite_code }), 'member.joined'),

  row('listMachines', members()),
  row('enrolMachine', members(), computer, 'machine.enrolled'),
  row(
    'revokeMachine',
    holderAndAdmins('machine_not_found'),
    async (w) => ({ machine_id: (await w.api.enrolMachine(computer())).id }),
    'machine.revoked',
  ),
  row('listJoinTokens', adminsOnly()),
  row('createJoinToken', adminsOnly(), named, 'join_token.created'),
  row(
    'revokeJoinToken',
    adminsOnly('token_not_found'),
    async (w) => ({ token_id: (await w.admin.api.createJoinToken(named())).id }),
    'join_token.revoked',
  ),
  row(
    'enrolCloudMachine',
    ANYONE,
    async (w) => ({ ...computer(), join_token: (await w.admin.api.createJoinToken(named())).token }),
    'machine.enrolled',
  ),

  row('readEnvFile', adminsOnly(), () => ({ content: 'REGION=eu' }), NO_CHANGE),
  row('listAudit', adminsOnly()),
  row('verifyAudit', adminsOnly()),
];
