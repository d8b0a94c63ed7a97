import type { Chat } from '@retinue/contracts';
import { useQuery } from '@tanstack/react-query';
import { useNavigate, useParams } from '@tanstack/react-router';
import { ArchiveIcon, PencilIcon, PinIcon, Trash2Icon } from 'lucide-react';
import { useRef, useState } from 'react';
import { agentByIdQuery, api, read, useData } from '../api';
import { Markdown } from '../content/markdown';
import { act, ActionsMenu, askNewName, Notice, Page, words } from '../kit';
import { AgentName } from '../people/names';
import { RunProgress } from '../runs/run-progress';
import { useTranscript } from '../runs/use-transcript';
import { ChatListButton } from './chat-layout';
import { ChatComposer, stopAnswers } from './composer';
import { Conversation } from './conversation';
import { EmptyChat } from './new-chat';
import { t } from './text';

function PendingAnswer({ task_id }: { task_id: string }) {
  const { entries } = useTranscript(task_id);
  const task = useQuery(read('getTask', { task_id })).data;
  return (
    <>
      {entries.map((entry) => entry.type === 'text' && <Markdown key={entry.seq} text={entry.text} />)}
      <RunProgress task={task} entries={entries} />
    </>
  );
}

function ChatActions({ chat: { id: chat_id, title, pinned, archived } }: { chat: Chat }) {
  const navigate = useNavigate();
  const remove = async () => {
    await api.deleteChat({ chat_id });
    await navigate({ to: '/chat', ignoreBlocker: true });
  };
  return (
    <ActionsMenu
      name={title}
      items={[
        {
          label: words.rename,
          icon: PencilIcon,
          onSelect: () => askNewName(title, (typed) => api.updateChat({ chat_id, title: typed })),
        },
        {
          label: pinned ? t.unpin : t.pin,
          icon: PinIcon,
          onSelect: () => act(() => api.updateChat({ chat_id, pinned: !pinned })),
        },
        {
          label: archived ? words.restore : words.archive,
          icon: ArchiveIcon,
          onSelect: () => act(() => api.updateChat({ chat_id, archived: !archived })),
        },
        {
          label: words.delete,
          icon: Trash2Icon,
          danger: true,
          onSelect: () => act(remove, { title: words.deleteNamed(title), body: t.deleteBody, action: words.delete }),
        },
      ]}
    />
  );
}

export function ChatPage() {
  const { chatId: chat_id } = useParams({ from: '/chat/$chatId' });
  const chat = useData(read('getChat', { chat_id }));
  const agent = useQuery(agentByIdQuery(chat.agent_id)).data;
  const [text, setText] = useState('');
  const composer = useRef<HTMLTextAreaElement>(null);
  return (
    <Page
      title={chat.title || t.newChat}
      badge={
        <span className="ml-2 flex text-muted max-sm:hidden">
          <AgentName id={chat.agent_id} linked />
        </span>
      }
      actions={
        <>
          <ChatListButton />
          <ChatActions chat={chat} />
        </>
      }
    >
      <Conversation
        chat_id={chat_id}
        name={chat.agent_name}
        avatarUrl={chat.agent_avatar_url}
        linksToRuns
        empty={agent ? <EmptyChat agent={agent} onStarter={setText} composer={composer} /> : <div className="flex-1" />}
        pending={(task_id) => <PendingAnswer task_id={task_id} />}
      />
      {chat.can_send ? (
        <ChatComposer
          ref={composer}
          to={chat.agent_name}
          value={text}
          onChange={setText}
          onSend={(content) => api.sendChatMessage({ chat_id, content })}
          onStop={chat.pending ? () => stopAnswers(chat_id, setText) : undefined}
        />
      ) : (
        <div className="p-4">
          <Notice>{chat.archived ? t.isArchived : t.cannotSend}</Notice>
        </div>
      )}
    </Page>
  );
}
