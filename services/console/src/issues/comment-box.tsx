import type { Assignee, IssueComment, PreviewComment } from '@retinue/contracts';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { clsx } from 'clsx';
import { ReplyIcon, XIcon, ZapIcon, ZapOffIcon } from 'lucide-react';
import { useEffect, useEffectEvent, useId, useRef, useState, type KeyboardEvent } from 'react';
import { api, read } from '../api';
import { Button, Form, FormError, IconButton, LeaveGuard, PickableRow, ReadError, useSubmit, words } from '../kit';
import { assigneesQuery, useAssigneeChoices } from '../people/choices';
import { searchAt, withMentions } from './mentions';
import { holdUpOf, leadsToRun, phraseOf, reportRefusals } from './properties';
import { t } from './text';

const MOST_OFFERED = 7;
const PREVIEW_AFTER_MS = 150;

function Triggers({ request }: { request: Omit<PreviewComment, 'workspace_id'> }) {
  const [settled, setSettled] = useState(request);
  const { issue_id, content, parent_id } = request;
  useEffect(() => {
    const timer = setTimeout(setSettled, PREVIEW_AFTER_MS, { issue_id, content, parent_id });
    return () => clearTimeout(timer);
  }, [issue_id, content, parent_id]);
  const outcomes = useQuery({ ...read('previewComment', settled), placeholderData: keepPreviousData, gcTime: 0 }).data
    ?.items;
  if (outcomes?.length === 0) return t.startsNobody;
  return outcomes?.map((outcome) => (
    <span
      key={outcome.target_id}
      className={clsx(
        'inline-flex items-center gap-1',
        leadsToRun(outcome) && !holdUpOf(outcome) ? 'text-accent' : 'text-warning',
      )}
    >
      {leadsToRun(outcome) ? <ZapIcon className="size-3.5" /> : <ZapOffIcon className="size-3.5" />}
      {phraseOf(outcome)}
    </span>
  ));
}

interface CommentBoxProps {
  issue_id: string;
  replyTo?: IssueComment;
  onEndReply: () => void;
  onPosted: (comment: IssueComment) => void;
  /** The id of someone to start with a mention of. */
  mention?: string;
}

export function CommentBox({ issue_id, replyTo, onEndReply, onPosted, mention }: CommentBoxProps) {
  const box = useRef<HTMLTextAreaElement>(null);
  const listId = useId();
  const [text, setText] = useState('');
  const [picked, setPicked] = useState<Assignee[]>([]);
  const [search, setSearch] = useState<string>();
  const [active, setActive] = useState(0);
  const request = { issue_id, content: withMentions(text, picked), parent_id: replyTo?.id };
  const isEmpty = text.trim() === '';

  function insert(assignee: Assignee): void {
    const input = box.current!;
    // Two of one name could not be told apart, so the second goes in as its link.
    const isNamesake = picked.some(({ id, name }) => name === assignee.name && id !== assignee.id);
    const end = input.selectionStart;
    input.setRangeText(
      `${isNamesake ? assignee.mention : `@${assignee.name}`} `,
      search === undefined ? end : end - search.length - 1,
      end,
      'end',
    );
    input.focus();
    if (!isNamesake) setPicked([...picked, assignee]);
    setText(input.value);
    setSearch(undefined);
  }
  const offered = useAssigneeChoices(search, insert);
  const choices = offered.items.slice(0, MOST_OFFERED);

  const first = useQuery({ ...assigneesQuery, enabled: mention !== undefined }).data?.items.find(
    ({ id }) => id === mention,
  );
  const startWith = useEffectEvent(() => first && isEmpty && insert(first));
  useEffect(() => void startWith(), [first?.id]);
  useEffect(() => {
    if (replyTo) box.current?.focus();
  }, [replyTo]);

  const post = useSubmit(async () => {
    const comment = await api.addComment(request);
    reportRefusals(comment);
    onPosted(comment);
    setText('');
    setPicked([]);
    onEndReply();
  });

  function steerList(event: KeyboardEvent): void {
    if (choices.length === 0 || event.nativeEvent.isComposing || event.ctrlKey || event.metaKey) return;
    const move = (step: number) => () => setActive((active + step + choices.length) % choices.length);
    const pick = choices[active]?.pick;
    const action = {
      ArrowDown: move(1),
      ArrowUp: move(-1),
      Enter: pick,
      Tab: pick,
      Escape: () => setSearch(undefined),
    }[event.key];
    if (action) event.preventDefault();
    action?.();
  }

  return (
    <Form
      action={post}
      onSubmit={() => isEmpty || post.mutate()}
      className="mx-auto w-full max-w-3xl shrink-0 gap-2! px-4 pt-2 pb-4 sm:px-8"
    >
      <LeaveGuard when={!isEmpty} />
      <FormError />
      {offered.reads[0] && <ReadError query={offered.reads[0]} />}
      <div className="relative rounded-xl border border-outline bg-surface p-2 shadow-xs focus-within:border-accent">
        {choices.length > 0 && (
          <div
            id={listId}
            role="listbox"
            aria-label={t.mentions}
            className="floating absolute bottom-full left-0 mb-1 w-72 max-w-full p-1"
          >
            {choices.map(({ id, pick, ...row }, index) => (
              <div
                key={id}
                id={`${listId}-${index}`}
                role="option"
                aria-selected={index === active}
                className="option"
                onPointerMove={() => setActive(index)}
                onMouseDown={(event) => event.preventDefault()}
                onClick={pick}
              >
                <PickableRow {...row} />
              </div>
            ))}
          </div>
        )}
        {replyTo && (
          <p className="flex items-center gap-2 pl-1.5 text-xs text-muted">
            <ReplyIcon className="size-3.5" />
            <span className="flex-1 truncate">{t.replyingTo(replyTo.author_name)}</span>
            <IconButton icon={XIcon} label={words.cancel} className="h-6!" onClick={onEndReply} />
          </p>
        )}
        <textarea
          ref={box}
          readOnly={post.isPending}
          rows={2}
          aria-label={t.comment}
          placeholder={t.commentHint}
          aria-autocomplete="list"
          {...(choices.length > 0 && { 'aria-controls': listId, 'aria-activedescendant': `${listId}-${active}` })}
          value={text}
          onChange={({ target }) => {
            setText(target.value);
            setSearch(searchAt(target.value, target.selectionStart));
            setActive(0);
          }}
          onSelect={({ currentTarget }) =>
            search !== undefined && setSearch(searchAt(currentTarget.value, currentTarget.selectionStart))
          }
          onBlur={() => setSearch(undefined)}
          onKeyDown={steerList}
          className="block field-sizing-content max-h-60 min-h-10 w-full resize-none px-1.5 py-1 text-[0.875rem] outline-none ios:text-base!"
        />
        <div className="flex items-center gap-2 pl-1.5">
          <p role="status" className="flex min-w-0 flex-1 flex-wrap gap-x-3 text-xs text-muted">
            {!isEmpty && <Triggers request={request} />}
          </p>
          <Button type="submit" variant="primary" disabled={isEmpty} busy={post.isPending}>
            {replyTo ? t.reply : t.comment}
          </Button>
        </div>
      </div>
    </Form>
  );
}
