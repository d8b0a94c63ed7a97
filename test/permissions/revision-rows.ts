import { adminsOnly, holderAndAdmins, holderOnly, members, PRIVATE, row } from './outcomes.js';
import { unique } from './world.js';

/** Each of these makes a thing whose text has been changed once, and names it. */
const REVISED = {
  async Issue({ api }) {
    const { id: issue_id } = await api.createIssue({ title: unique() });
    await api.updateIssue({ issue_id, description: 'Changed.' });
    return { issue_id };
  },
  async Comment({ api }) {
    const { id: issue_id } = await api.createIssue({ title: unique() });
    const { id: comment_id } = await api.addComment({ issue_id, content: 'Hello.' });
    await api.updateComment({ comment_id, content: 'Changed.' });
    return { comment_id };
  },
  async Squad({ api, agent }) {
    const { id: squad_id } = await api.createSquad({ name: unique(), leader_id: agent.id });
    await api.updateSquad({ squad_id, instructions: 'Changed.' });
    return { squad_id };
  },
  async Draft({ api, machine }) {
    const { id: draft_id } = await api.createDraft({ runtime_id: machine.runtime.id });
    await api.updateDraft({ draft_id, draft: { instructions: 'Changed.' } });
    return { draft_id };
  },
  async Skill(w) {
    const { skill_id } = await w.newSkillFile(await w.newSkill());
    return { skill_id };
  },
  Workspace: () => ({}),
};

function rows(noun, outcomes, records) {
  const first = async (w) => ({ ...(await REVISED[noun](w)), revision: 1 });
  return [
    row(`list${noun}Revisions`, outcomes, REVISED[noun]),
    row(`diff${noun}Revisions`, outcomes, first),
    row(`rollBack${noun}`, outcomes, first, records),
  ];
}

export const REVISION_ROWS = [
  ...rows('Issue', members('issue_not_found'), 'issue.updated'),
  ...rows('Comment', holderOnly('comment_not_found', 'forbidden'), 'comment.updated'),
  ...rows('Squad', holderAndAdmins('squad_not_found'), 'squad.updated'),
  ...rows('Draft', holderOnly('draft_not_found', 'draft_not_found'), PRIVATE),
  ...rows('Skill', holderAndAdmins('skill_not_found'), 'skill.updated'),
  ...rows('Workspace', adminsOnly(), 'workspace.updated'),
];
