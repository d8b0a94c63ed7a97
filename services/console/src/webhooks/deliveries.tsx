import type { Webhook, WebhookDelivery } from '@retinue/contracts';
import { useQuery } from '@tanstack/react-query';
import { Link } from '@tanstack/react-router';
import { InboxIcon, RotateCwIcon, SendIcon } from 'lucide-react';
import { useEffect, useState } from 'react';
import { api, read, usePages } from '../api';
import {
  act,
  Ago,
  Badge,
  Button,
  choicesOf,
  Copyable,
  Dialog,
  Empty,
  Facts,
  formatMoment,
  openDialog,
  PagedList,
  Select,
  Toolbar,
  words,
} from '../kit';
import { settingsNames } from '../navigation/pages';
import { statusNames, t } from './text';

const TONES = { pending: 'warning', delivered: 'success', failed: 'danger' } as const;
/** The live stream does not tell of deliveries. */
const REFRESH_MS = 3_000;

const Status = ({ status }: Pick<WebhookDelivery, 'status'>) => (
  <Badge tone={TONES[status]}>{statusNames[status]}</Badge>
);

function DeliveryDialog({ first, onClose }: { first: WebhookDelivery; onClose: () => void }) {
  const ref = { webhook_id: first.webhook_id, delivery_id: first.id };
  const { data = first } = useQuery(read('getWebhookDelivery', ref));
  const { event_type, event_id, status, attempts, next_attempt_at, payload } = data;
  const lines = attempts.map(({ ended_at, error, http_status, duration_ms }) => (
    <p key={ended_at}>
      {error ?? `HTTP ${http_status}`}{' '}
      <span className="text-xs text-muted">
        {formatMoment(ended_at)} · {duration_ms} ms
      </span>
    </p>
  ));
  return (
    <Dialog wide title={event_type} onClose={onClose}>
      <Facts
        facts={[
          [words.status, <Status status={status} />],
          ['webhook-id', <code className="text-xs">{event_id}</code>],
          [t.attempts, lines.length > 0 && lines],
          [t.nextAttempt, next_attempt_at && formatMoment(next_attempt_at)],
        ]}
      />
      <Copyable text={JSON.stringify(payload, null, 2)} />
      <Button icon={RotateCwIcon} className="self-end" onClick={() => act(() => api.redeliverWebhook(ref))}>
        {t.redeliver}
      </Button>
    </Dialog>
  );
}

const showDelivery = (delivery: WebhookDelivery): void =>
  openDialog((close) => <DeliveryDialog first={delivery} onClose={close} />);

export function Deliveries({ webhook: { id: webhook_id, name } }: { webhook: Webhook }) {
  const [status, setStatus] = useState<WebhookDelivery['status'] | ''>('');
  const pages = usePages('listWebhookDeliveries', { webhook_id, status: status || undefined });
  const { refetch } = pages;
  useEffect(() => {
    const timer = setInterval(() => document.hidden || refetch(), REFRESH_MS);
    return () => clearInterval(timer);
  }, [refetch]);
  return (
    <>
      <Toolbar>
        <Link to="/settings/webhooks" className="text-muted hover:underline">
          {settingsNames.webhooks}
        </Link>
        <span className="text-muted">/</span>
        <h2 className="min-w-0 flex-1 truncate font-medium">{name}</h2>
        <Select<typeof status>
          aria-label={words.status}
          className="w-32"
          value={status}
          choices={[{ value: '', label: t.anyStatus }, ...choicesOf(statusNames)]}
          onChange={setStatus}
        />
        <Button
          icon={SendIcon}
          shrinks
          onClick={() => act(async () => showDelivery(await api.testWebhook({ webhook_id })))}
        >
          {t.test}
        </Button>
      </Toolbar>
      <PagedList label={t.deliveries} pages={pages} empty={<Empty icon={InboxIcon} title={t.noDeliveries} />}>
        {(delivery) => (
          <button type="button" className="row text-left" onClick={() => showDelivery(delivery)}>
            <span className="flex w-20 shrink-0">
              <Status status={delivery.status} />
            </span>
            <span className="truncate font-mono text-xs max-sm:flex-1 sm:w-52 sm:shrink-0">{delivery.event_type}</span>
            <span className="min-w-0 flex-1 truncate text-xs text-muted max-sm:hidden">
              {delivery.attempts.at(-1)?.error}
            </span>
            <Ago time={delivery.created_at} className="text-xs" />
          </button>
        )}
      </PagedList>
    </>
  );
}
