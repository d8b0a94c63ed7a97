import type { IssueComment } from '@retinue/contracts';
import { useQuery } from '@tanstack/react-query';
import { Link } from '@tanstack/react-router';
import { clsx } from 'clsx';
import { PencilIcon, ReplyIcon, Trash2Icon } from 'lucide-react';
import { memo } from 'react';
import { api, read } from '../api';
import { Markdown } from '../content/markdown';
import { historyItem } from '../history/open-history';
import {
  act,
  ActionsMenu,
  Ago,
  EditDialog,
  Field,
  IconButton,
  Named,
  openDialog,
  Textarea,
  useEdits,
  words,
} from '../kit';
import { WaitingTexts } from '../waiting-text/waiting-text';
import { t } from './text';

function EditCommentDialog({ comment: opened, onClose }: { comment: IssueComment; onClose: () => void }) {
  const { id: comment_id, content, revision } = useQuery(read('getComment', { comment_id: opened.id })).data ?? opened;
  const edits = useEdits({ content });
  return (
    <EditDialog
      title={t.editComment}
      onClose={onClose}
      edits={edits}
      save={() => api.updateComment({ ...edits.values, comment_id, base_revision: revision })}
    >
      <Field label={t.comment} name="content" hint={t.editHint}>
        <Textarea required rows={6} {...edits.bind('content')} />
      </Field>
    </EditDialog>
  );
}

/** Oldest thread first, and each reply under its thread. */
export function inThreads(newestFirst: IssueComment[]): IssueComment[] {
  const threads = new Map<string, IssueComment[]>();
  for (const comment of newestFirst.toReversed()) {
    if (!threads.has(comment.thread_id)) threads.set(comment.thread_id, []);
    threads.get(comment.thread_id)!.push(comment);
  }
  return [...threads.values()].flat();
}

export const CommentView = memo(
  ({ comment, onReply }: { comment: IssueComment; onReply: (comment: IssueComment) => void }) => {
    const { id, author_name, author_avatar_url, content, task_id, parent_id, deleted, can_edit, can_delete } = comment;
    const remove = () =>
      act(() => api.deleteComment({ comment_id: id }), {
        title: t.deleteComment,
        body: t.deleteCommentBody,
        action: words.delete,
      });
    return (
      <article className={clsx('pt-2', parent_id ? 'ml-2.5 border-l pb-1 pl-4' : 'mt-3 border-t')}>
        <div className="flex h-8 items-center gap-2">
          <span className="flex min-w-0 font-medium">
            <Named name={author_name} url={author_avatar_url} />
          </span>
          <Ago time={comment.created_at} className="text-xs" />
          {task_id && (
            <Link
              to="/runs/$taskId"
              params={{ taskId: task_id }}
              className="shrink-0 text-xs text-muted hover:text-ink"
            >
              {t.viewRun}
            </Link>
          )}
          {!deleted && (
            <span className="ml-auto flex">
              <IconButton icon={ReplyIcon} label={t.reply} onClick={() => onReply(comment)} />
              <ActionsMenu
                name={t.commentBy(author_name)}
                items={[
                  can_edit && {
                    label: words.edit,
                    icon: PencilIcon,
                    onSelect: () => openDialog((close) => <EditCommentDialog comment={comment} onClose={close} />),
                  },
                  can_edit && comment.revision > 1 && historyItem({ noun: 'Comment', key: { comment_id: id } }),
                  can_delete && { label: words.delete, icon: Trash2Icon, danger: true, onSelect: remove },
                ]}
              />
            </span>
          )}
        </div>
        <div className="pl-6.5">
          {deleted ? (
            <p className="text-muted italic">{t.deleted}</p>
          ) : (
            <Markdown text={content} names={comment.mentioned_names} />
          )}
          <WaitingTexts issue_id={comment.issue_id} comment_id={id} />
        </div>
      </article>
    );
  },
);
