import type { WaitingText } from '@retinue/contracts';
import { useQuery } from '@tanstack/react-query';
import { api, read } from '../api';
import { act, Button, Notice } from '../kit';
import { kindNames, t } from './text';

/** It is shown as written, since an agent also reads what Markdown would hide, such as a link's target. */
function AsWritten({ waiting: { text } }: { waiting: WaitingText }) {
  return text && <p className="mt-2 font-mono text-xs whitespace-pre-wrap">{text}</p>;
}

function Waiting({ issue_id, waiting }: { issue_id: string; waiting: WaitingText }) {
  const { id, kind, author_name, agent_names, can_accept } = waiting;
  const what = t.writtenBy(kindNames[kind], author_name);
  return (
    <Notice tone="accent">
      <div className="flex items-start justify-between gap-2">
        <p>
          {what} · {t.notGivenTo(agent_names.join(', '))}
        </p>
        {can_accept && (
          <Button aria-label={t.acceptNamed(what)} onClick={() => act(() => api.acceptText({ issue_id, ids: [id] }))}>
            {t.accept}
          </Button>
        )}
      </div>
      {can_accept && <AsWritten waiting={waiting} />}
    </Notice>
  );
}

/** Shows what waits of one comment or, without one, of the issue itself and its squad. */
export function WaitingTexts({ issue_id, comment_id = null }: { issue_id: string; comment_id?: string | null }) {
  const all = useQuery(read('listWaitingText', { issue_id })).data?.items ?? [];
  const items = all.filter((waiting) => waiting.comment_id === comment_id);
  if (items.length === 0) return null;
  return (
    <div className="my-1 flex flex-col gap-2">
      {items.map((waiting) => (
        <Waiting key={waiting.id} issue_id={issue_id} waiting={waiting} />
      ))}
    </div>
  );
}
