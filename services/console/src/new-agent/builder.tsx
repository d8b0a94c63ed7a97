import type { AgentDraft, UnappliedChange } from '@retinue/contracts';
import { useQuery } from '@tanstack/react-query';
import { SparklesIcon } from 'lucide-react';
import { useEffect, useState } from 'react';
import { settingNames } from '../agent-fields/names';
import { api, keepFollowing, read, refreshAll } from '../api';
import { ChatComposer, stopAnswers } from '../chat/composer';
import { Conversation } from '../chat/conversation';
import { Markdown } from '../content/markdown';
import { Copyable, Empty, Notice, words } from '../kit';
import { RunProgress } from '../runs/run-progress';
import { t } from './text';

const FIELD_NAMES: Record<string, string | undefined> = {
  ...settingNames,
  skill_ids: words.skills,
  permission_scope: settingNames.access,
  member_ids: settingNames.access,
};

function PendingReply({ draft_id, task_id }: { draft_id: string; task_id: string }) {
  const [text, setText] = useState('');
  const task = useQuery(read('getTask', { task_id })).data;
  useEffect(
    () =>
      keepFollowing(
        async (signal) => {
          for await (const reply of api.watchBuilder({ draft_id, task_id }, signal)) setText(reply.text);
          await refreshAll();
        },
        () => void refreshAll(),
      ),
    [draft_id, task_id],
  );
  return (
    <>
      <Markdown text={text} />
      <RunProgress task={task} entries={[]} />
    </>
  );
}

function Unapplied({ change: { field, reason, text } }: { change: UnappliedChange }) {
  return (
    <Notice tone="warning">
      <details>
        <summary className="cursor-pointer">
          {reason === 'unreadable' ? t.unreadable : t[reason](FIELD_NAMES[field!] ?? field!)}
        </summary>
        <div className="mt-2 max-h-64 overflow-y-auto">
          <Copyable text={text} />
        </div>
      </details>
    </Notice>
  );
}

export function BuilderChat({ draft, saveEdits }: { draft: AgentDraft; saveEdits: () => Promise<void> }) {
  const { id: draft_id, pending_task_id } = draft;
  const [text, setText] = useState('');
  const ask = async (content: string) => {
    await saveEdits();
    await api.askBuilder({ draft_id, content });
  };
  return (
    <>
      <Conversation
        chat_id={draft_id}
        name={t.builder}
        avatarUrl="emoji:✨"
        empty={<Empty icon={SparklesIcon} title={t.builderTitle} hint={t.builderHint} />}
        pending={(task_id) => <PendingReply draft_id={draft_id} task_id={task_id} />}
        below={({ unapplied }) => unapplied?.map((change) => <Unapplied key={change.field} change={change} />)}
      />
      <ChatComposer
        to={t.builder}
        value={text}
        onChange={setText}
        onSend={ask}
        onStop={pending_task_id ? () => stopAnswers(draft_id, setText) : undefined}
      />
    </>
  );
}
