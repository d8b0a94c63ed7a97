import { Link, Outlet } from '@tanstack/react-router';
import { HistoryIcon, LoaderCircleIcon, PinIcon, SquarePenIcon } from 'lucide-react';
import { useState } from 'react';
import { usePages } from '../api';
import {
  Ago,
  Avatar,
  ButtonLink,
  choicesOf,
  IconButton,
  openDialog,
  Overlay,
  PagedList,
  Segmented,
  words,
} from '../kit';
import { t } from './text';

function ChatList({ onOpen }: { onOpen?: () => void }) {
  const [shown, setShown] = useState<'active' | 'archived'>('active');
  const pages = usePages('listChats', { archived: shown === 'archived' });
  return (
    <>
      <div className="flex h-12 shrink-0 items-center justify-between border-b px-3">
        <Segmented
          label={t.show}
          value={shown}
          onChange={setShown}
          choices={choicesOf({ active: t.active, archived: words.archived })}
        />
        <ButtonLink to="/chat" variant="ghost" icon={SquarePenIcon} onClick={onOpen}>
          {t.newChat}
        </ButtonLink>
      </div>
      <PagedList
        label={t.chats}
        pages={pages}
        rowHeight={56}
        empty={<p className="p-6 text-center text-muted">{t.noChats}</p>}
      >
        {({ id, title, agent_name, agent_avatar_url, pinned, pending, updated_at }) => (
          <Link
            to="/chat/$chatId"
            params={{ chatId: id }}
            onClick={onOpen}
            className="row px-3 data-[status=active]:bg-hover/60"
          >
            <Avatar name={agent_name} url={agent_avatar_url} />
            <span className="min-w-0 flex-1">
              <span className="block truncate font-medium">{title || t.newChat}</span>
              <span className="flex gap-2 text-xs text-muted">
                <span className="truncate">{agent_name}</span>
                <Ago time={updated_at} />
              </span>
            </span>
            {pinned && <PinIcon role="img" aria-label={t.pinned} className="size-3.5 text-muted" />}
            {pending && <LoaderCircleIcon className="animate-spin text-accent" />}
          </Link>
        )}
      </PagedList>
    </>
  );
}

/** Where the list has no room beside the chat. */
export function ChatListButton() {
  const show = () =>
    openDialog((close) => (
      <Overlay
        title={t.chats}
        onClose={close}
        className="inset-y-0 right-0 z-50 flex w-80 max-w-[88vw] flex-col bg-surface shadow-float"
      >
        <ChatList onOpen={close} />
      </Overlay>
    ));
  return <IconButton icon={HistoryIcon} label={t.chats} className="lg:hidden" onClick={show} />;
}

export function ChatLayout() {
  return (
    <div className="flex min-h-0 flex-1">
      <div className="flex w-72 shrink-0 flex-col border-r max-lg:hidden">
        <ChatList />
      </div>
      <div className="flex min-w-0 flex-1 flex-col">
        <Outlet />
      </div>
    </div>
  );
}
