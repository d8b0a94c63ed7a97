import type { ChatMessage } from '@retinue/contracts';
import { Link } from '@tanstack/react-router';
import { useMemo, type ReactNode } from 'react';
import { usePages } from '../api';
import { Markdown } from '../content/markdown';
import { Ago, Avatar, Awaiting, Badge, Feed, Notice, Working } from '../kit';
import { t } from './text';

interface ConversationProps {
  chat_id: string;
  name: string;
  avatarUrl: string;
  empty: ReactNode;
  /** Draws the answer that is being written. */
  pending: (task_id: string) => ReactNode;
  /** Draws what follows an answer's text. */
  below?: (answer: Pick<ChatMessage, 'unapplied'>) => ReactNode;
  linksToRuns?: boolean;
}

const idOf = ({ id }: ChatMessage): string => id;

/** The messages of a chat, or of a draft's Builder. */
export function Conversation({ chat_id, name, avatarUrl, empty, pending, below, linksToRuns }: ConversationProps) {
  const pages = usePages('listChatMessages', { chat_id });
  const messages = useMemo(() => pages.items?.toReversed(), [pages.items]);
  if (!messages)
    return (
      <div className="flex-1">
        <Awaiting query={pages} />
      </div>
    );
  if (messages.length === 0) return empty;
  const answering = messages.find(({ status }) => status === 'pending');
  return (
    <Feed label={t.messages} items={messages} keyOf={idOf} follows onEarlier={pages.more}>
      {({ id, role, content, status, error, unapplied, task_id, updated_at }) =>
        role === 'user' ? (
          <p className="my-2 ml-auto w-fit max-w-[85%] rounded-2xl bg-hover px-3.5 py-2 text-[0.875rem] whitespace-pre-wrap wrap-anywhere">
            {content}
          </p>
        ) : (
          <div className="flex gap-3 py-2">
            <Avatar name={name} url={avatarUrl} />
            <div className="flex min-w-0 flex-1 flex-col gap-1.5 pt-0.5">
              {status === 'pending' ? (
                id === answering?.id ? (
                  pending(task_id)
                ) : (
                  <Working>{t.waitsItsTurn}</Working>
                )
              ) : (
                <Markdown text={content} />
              )}
              {below?.({ unapplied })}
              {status === 'failed' && <Notice tone="danger">{error ?? t.failed}</Notice>}
              <p className="flex items-center gap-3 text-xs text-muted">
                {status === 'cancelled' && <Badge>{t.stopped}</Badge>}
                {status !== 'pending' && <Ago time={updated_at} />}
                {linksToRuns && (
                  <Link to="/runs/$taskId" params={{ taskId: task_id }} className="hover:text-ink">
                    {t.viewRun}
                  </Link>
                )}
              </p>
            </div>
          </div>
        )
      }
    </Feed>
  );
}
