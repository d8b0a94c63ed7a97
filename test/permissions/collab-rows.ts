import { ended } from '@retinue/testing';
import { theAgent } from './agent-rows.js';
import {
  admins,
  adminsOnly,
  AGENT_VIEWERS,
  holderAndAdmins,
  holderOnly,
  members,
  NO_CHANGE,
  PRIVATE,
  row,
} from './outcomes.js';
import { unique } from './world.js';

const withRun = (outcomes, run = 'ok') => ({ ...outcomes, run });
const ISSUE_READERS = withRun(members('issue_not_found'));
const AGENT_RUNNERS = { ...AGENT_VIEWERS, ...admins('invocation_not_allowed'), member: 'invocation_not_allowed' };
const CHAT_OWNER = holderOnly('chat_not_found', 'chat_not_found');
const DRAFT_OWNER = holderOnly('draft_not_found', 'draft_not_found');
const SQUAD_MANAGERS = holderAndAdmins('squad_not_found');

const newIssue = async (w, fields) => ({ issue_id: (await w.api.createIssue({ title: unique(), ...fields })).id });
const anIssue = (w) => newIssue(w);
const toTheAgent = (w) => ({ assignee_type: 'agent', assignee_id: w.agent.id, no_start: true });
const newComment = async (w) => ({
  comment_id: (await w.api.addComment({ ...(await newIssue(w)), content: 'Hello.' })).id,
});
const newChat = async (w) => ({ chat_id: (await w.api.createChat(theAgent(w))).id });
const newDraft = async (w) => ({ draft_id: (await w.api.createDraft({ runtime_id: w.machine.runtime.id })).id });
const newSquad = async (w) => ({ squad_id: (await w.api.createSquad({ name: unique(), leader_id: w.agent.id })).id });
const aPerson = (w) => ({ member_id: w.member.id });
const plus = (make, fields) => async (w) => ({ ...(await make(w)), ...fields });

async function waitingText(w) {
  const issue = await newIssue(w, toTheAgent(w));
  await w.member.api.addComment({ ...issue, content: '/note Try this.' });
  return { ...issue, ids: (await w.api.listWaitingText(issue)).items.map(({ id }) => id) };
}

async function squadMember(w) {
  const member = { ...(await newSquad(w)), ...aPerson(w) };
  await w.api.addSquadMember({ ...member, member_type: 'member' });
  return member;
}

async function chatTask(w) {
  const { task_id } = await w.api.sendChatMessage({ ...(await newChat(w)), content: 'Hello.' });
  await ended(w.api, { id: task_id });
  return { task_id };
}

async function builderReply(w) {
  const draft = await newDraft(w);
  return { ...draft, task_id: (await w.api.askBuilder({ ...draft, content: 'A reviewer.' })).task_id };
}

const CHAT_TASK = holderOnly('task_not_found', 'task_not_found');

export const COLLAB_ROWS = [
  row('watchWorkspace', members()),

  row('listRepositories', withRun(members())),
  row('addRepository', adminsOnly(), () => ({ url: `/srv/${unique()}` }), 'repository.added'),
  row(
    'removeRepository',
    adminsOnly('repository_not_found'),
    async (w) => ({ repository_id: (await w.admin.api.addRepository({ url: `/srv/${unique()}` })).id }),
    'repository.removed',
  ),

  row('createIssue', withRun(members()), () => ({ title: unique() }), 'issue.created'),
  row(
    'createIssue',
    withRun(AGENT_RUNNERS),
    (w) => ({ title: unique(), ...toTheAgent(w) }),
    'issue.created',
    'for an agent',
  ),
  row('updateIssue', ISSUE_READERS, plus(anIssue, { status: 'blocked' }), 'issue.updated'),
  row(
    'updateIssue',
    withRun({ ...AGENT_RUNNERS, outsiderAtHome: 'issue_not_found' }),
    async (w) => ({ ...(await newIssue(w)), ...toTheAgent(w) }),
    'issue.updated',
    'to an agent',
  ),
  row('getIssue', ISSUE_READERS, anIssue),
  row('listIssues', withRun(members())),
  row('listAssignees', withRun(members())),
  row('listIssueRuns', ISSUE_READERS, anIssue),
  row('deleteIssue', holderAndAdmins('issue_not_found'), anIssue, 'issue.deleted'),
  row(
    'rerunIssue',
    { ...AGENT_RUNNERS, outsiderAtHome: 'issue_not_found' },
    (w) => newIssue(w, toTheAgent(w)),
    'task.created',
  ),

  row('listWaitingText', members('issue_not_found'), anIssue),
  row('acceptText', { ...AGENT_RUNNERS, outsiderAtHome: 'issue_not_found' }, waitingText, 'issue.text_accepted'),

  row('addComment', ISSUE_READERS, plus(anIssue, { content: 'Hello.' }), 'comment.created'),
  row('previewComment', members('issue_not_found'), plus(anIssue, { content: 'Hello.' }), NO_CHANGE),
  row('listComments', ISSUE_READERS, anIssue),
  row('getComment', withRun(members('comment_not_found')), newComment),
  row(
    'updateComment',
    holderOnly('comment_not_found', 'forbidden'),
    plus(newComment, { content: 'Changed.' }),
    'comment.updated',
  ),
  row('deleteComment', holderAndAdmins('comment_not_found'), newComment, 'comment.deleted'),

  row('createChat', AGENT_RUNNERS, theAgent, PRIVATE),
  row('listChats', members()),
  row('getChat', CHAT_OWNER, newChat),
  row('updateChat', CHAT_OWNER, plus(newChat, { pinned: true }), PRIVATE),
  row('deleteChat', CHAT_OWNER, newChat, PRIVATE),
  row('stopChat', CHAT_OWNER, newChat, PRIVATE),
  row('sendChatMessage', CHAT_OWNER, plus(newChat, { content: 'Hello.' }), 'task.created'),
  row('listChatMessages', withRun(CHAT_OWNER, 'chat_not_found'), newChat),
  ...['getTask', 'listTaskMessages', 'getRecap', 'getTaskPrompt', 'watchTask'].map((name) =>
    row(name, withRun(CHAT_TASK, 'task_not_found'), chatTask, undefined, 'of a chat'),
  ),
  row('retryTask', CHAT_TASK, chatTask, 'task.created', 'of a chat'),

  row(
    'createDraft',
    holderOnly('runtime_not_found', 'runtime_private'),
    (w) => ({ runtime_id: w.machine.runtime.id }),
    PRIVATE,
  ),
  row('listDrafts', members()),
  row('getDraft', DRAFT_OWNER, newDraft),
  row('updateDraft', DRAFT_OWNER, plus(newDraft, { draft: { name: 'Reviewer' } }), PRIVATE),
  row('deleteDraft', DRAFT_OWNER, newDraft, PRIVATE),
  row('askBuilder', DRAFT_OWNER, plus(newDraft, { content: 'A reviewer.' }), 'task.created'),
  row('watchBuilder', DRAFT_OWNER, builderReply),

  row(
    'createSquad',
    { ...AGENT_RUNNERS, ...admins('ok') },
    (w) => ({ name: unique(), leader_id: w.agent.id }),
    'squad.created',
  ),
  row('listSquads', withRun(members())),
  row('getSquad', withRun(members('squad_not_found')), newSquad),
  row('updateSquad', SQUAD_MANAGERS, plus(newSquad, { name: 'Renamed' }), 'squad.updated'),
  row('archiveSquad', SQUAD_MANAGERS, newSquad, 'squad.archived'),
  row(
    'addSquadMember',
    SQUAD_MANAGERS,
    async (w) => ({ ...(await newSquad(w)), ...aPerson(w), member_type: 'member' }),
    'squad.member_changed',
  ),
  row('setSquadRole', SQUAD_MANAGERS, plus(squadMember, { role: 'Reviews.' }), 'squad.member_changed'),
  row('removeSquadMember', SQUAD_MANAGERS, squadMember, 'squad.member_changed'),
  // Only a leader's run on the issue may, which the tests of squads show.
  row(
    'recordSquadActivity',
    { ...holderOnly('issue_not_found', 'forbidden'), holder: 'forbidden' },
    plus(anIssue, { outcome: 'action' }),
    NO_CHANGE,
  ),
  row('listSquadActivity', ISSUE_READERS, anIssue),
];
