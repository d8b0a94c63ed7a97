import { randomUUID } from 'node:crypto';
import type { Agent, ApiOperation } from '@retinue/contracts';
import type { Stack } from '@retinue/testing';

type Fields = Record<string, unknown>;

/** The issues, chats, drafts and squads that generated requests are aimed at. */
export async function collabTargets(stack: Stack, { id: agent_id, runtime_id }: Agent) {
  const { api, id: member_id } = stack.owner;
  const newIssue = async (fields = {}) => ({ issue_id: (await api.createIssue({ title: 'Issue', ...fields })).id });
  const newComment = async () => ({
    comment_id: (await api.addComment({ ...(await newIssue()), content: 'Text' })).id,
  });
  const newChat = async () => ({ chat_id: (await api.createChat({ agent_id })).id });
  const newDraft = async () => ({ draft_id: (await api.createDraft({ runtime_id })).id });
  const newSquad = async () => {
    const { id: squad_id } = await api.createSquad({ name: 'Squad', leader_id: agent_id });
    await api.addSquadMember({ squad_id, member_id, member_type: 'member' });
    return { squad_id };
  };
  const asked = await newDraft();

  const own: Partial<Record<ApiOperation['name'], Fields>> = {
    addComment: { content: 'Text', parent_id: null },
    addRepository: { url: '/srv/shop' },
    addSquadMember: { member_type: 'member' },
    archiveSquad: await newSquad(),
    createChat: { agent_id },
    createDraft: { runtime_id },
    createSquad: { leader_id: agent_id },
    deleteChat: await newChat(),
    deleteComment: await newComment(),
    deleteDraft: await newDraft(),
    deleteIssue: await newIssue(),
    removeRepository: { repository_id: (await api.addRepository({ url: `/srv/${randomUUID()}` })).id },
    removeSquadMember: await newSquad(),
    rerunIssue: await newIssue({ assignee_type: 'agent', assignee_id: agent_id, no_start: true }),
    updateChat: await newChat(),
    watchBuilder: { ...asked, task_id: (await api.askBuilder({ ...asked, content: 'A reviewer.' })).task_id },
  };
  const shared = Object.assign(
    { member_id },
    ...(await Promise.all([newIssue(), newComment(), newChat(), newDraft(), newSquad()])),
  ) as Fields;
  return { own, shared };
}
