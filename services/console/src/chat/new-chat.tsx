import type { Agent, Assignee, Chat } from '@retinue/contracts';
import { useQuery } from '@tanstack/react-query';
import { Link, useNavigate, useSearch } from '@tanstack/react-router';
import { MessageSquareIcon, PlusIcon } from 'lucide-react';
import { Suspense, useRef, useState, type RefObject } from 'react';
import { api, can, read, useData } from '../api';
import { ButtonLink, Card, Empty, Notice, Page, PickList } from '../kit';
import { assigneeChoices, assigneesQuery } from '../people/choices';
import { WaitNotice } from '../people/waits';
import { ChatListButton } from './chat-layout';
import { ChatComposer } from './composer';
import { t } from './text';
import { ChatWelcome } from './welcome';

const isAgent = ({ type }: Assignee): boolean => type === 'agent';

function ChooseAgent() {
  const navigate = useNavigate();
  const assignees = useQuery(assigneesQuery).data?.items;
  if (assignees && !assignees.some(isAgent)) {
    return (
      <Empty icon={MessageSquareIcon} title={t.noAgents}>
        <ButtonLink to="/agents/new" variant="primary" icon={PlusIcon}>
          {t.newAgent}
        </ButtonLink>
      </Empty>
    );
  }
  return (
    <div className="mx-auto mt-[12dvh] w-full max-w-md px-4">
      <h2 className="text-center text-base font-semibold">{t.pickTitle}</h2>
      <p className="mt-1 mb-5 text-center text-muted">{t.pickHint}</p>
      <Card>
        <PickList
          label={t.findAgent}
          className="max-h-[45dvh]"
          onPicked={() => undefined}
          useChoices={assigneeChoices(({ id }) => void navigate({ to: '/chat', search: { agent: id } }), {
            isWanted: isAgent,
          })}
        />
      </Card>
    </div>
  );
}

interface EmptyChatProps {
  agent: Agent;
  onStarter: (prompt: string) => void;
  composer: RefObject<HTMLTextAreaElement | null>;
}

export function EmptyChat({ agent, onStarter, composer }: EmptyChatProps) {
  const fill = (prompt: string) => {
    onStarter(prompt);
    composer.current?.focus();
  };
  return (
    <ChatWelcome agent={agent} onStarter={fill}>
      {can(agent, 'manage') && (
        <Link
          to="/agents/$agentId/settings"
          params={{ agentId: agent.id }}
          search={{ focus: 'starters' }}
          className="link ml-1 text-xs"
        >
          {t.customize}
        </Link>
      )}
    </ChatWelcome>
  );
}

/** No chat exists until its first message is sent. */
function FirstMessage({ agent_id }: { agent_id: string }) {
  const agent = useData(read('getAgent', { agent_id }));
  const navigate = useNavigate();
  const [text, setText] = useState('');
  const composer = useRef<HTMLTextAreaElement>(null);
  const chat = useRef<Chat>(undefined);
  async function send(content: string): Promise<void> {
    const { id } = (chat.current ??= await api.createChat({ agent_id }));
    await api.sendChatMessage({ chat_id: id, content });
    await navigate({ to: '/chat/$chatId', params: { chatId: id }, replace: true, ignoreBlocker: true });
  }
  return (
    <>
      <EmptyChat agent={agent} onStarter={setText} composer={composer} />
      <div className="mx-auto w-full max-w-3xl px-4 pt-2 empty:hidden sm:px-8">
        <WaitNotice agent={agent} />
      </div>
      {can(agent, 'run') ? (
        <ChatComposer ref={composer} to={agent.name} value={text} onChange={setText} onSend={send} />
      ) : (
        <div className="p-4">
          <Notice>{t.cannotSend}</Notice>
        </div>
      )}
    </>
  );
}

export function NewChatPage() {
  const { agent } = useSearch({ from: '/chat/' });
  return (
    <Page title={t.newChat} actions={<ChatListButton />}>
      <Suspense>{agent ? <FirstMessage key={agent} agent_id={agent} /> : <ChooseAgent />}</Suspense>
    </Page>
  );
}
