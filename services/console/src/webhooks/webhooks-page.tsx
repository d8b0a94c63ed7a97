import type { Webhook } from '@retinue/contracts';
import { useQuery } from '@tanstack/react-query';
import { Link, useSearch } from '@tanstack/react-router';
import { KeyRoundIcon, PencilIcon, PlusIcon, Trash2Icon, WebhookIcon } from 'lucide-react';
import { api, read } from '../api';
import {
  act,
  ActionsMenu,
  Awaiting,
  Badge,
  Button,
  CardList,
  CardRow,
  Column,
  openDialog,
  Section,
  Switch,
  words,
} from '../kit';
import { settingsNames } from '../navigation/pages';
import { Deliveries } from './deliveries';
import { disabledNames, t } from './text';
import { RotateDialog, WebhookDialog } from './webhook-dialogs';

const edit = (webhook?: Webhook): void => openDialog((close) => <WebhookDialog webhook={webhook} onClose={close} />);

function WebhookRow({ webhook }: { webhook: Webhook }) {
  const { id: webhook_id, name, url, events, enabled, disabled_reason, failing_since } = webhook;
  const remove = () =>
    act(() => api.deleteWebhook({ webhook_id }), {
      title: words.deleteNamed(name),
      body: t.deleteBody,
      action: words.delete,
    });
  return (
    <CardRow
      icon={<WebhookIcon />}
      title={name}
      badges={
        disabled_reason ? (
          <Badge tone={disabled_reason === 'admin' ? 'neutral' : 'danger'}>{disabledNames[disabled_reason]}</Badge>
        ) : (
          failing_since && <Badge tone="warning">{t.failing}</Badge>
        )
      }
      detail={`${new URL(url).host} · ${events.join(', ')}`}
    >
      <Link to="/settings/webhooks" search={{ webhook: webhook_id }} className="shrink-0 text-accent hover:underline">
        {t.deliveries}
      </Link>
      <Switch
        label={t.enabledNamed(name)}
        checked={enabled}
        onChange={(on) => act(() => api.updateWebhook({ webhook_id, enabled: on }))}
      />
      <ActionsMenu
        name={name}
        items={[
          { label: words.edit, icon: PencilIcon, onSelect: () => edit(webhook) },
          {
            label: t.rotate,
            icon: KeyRoundIcon,
            onSelect: () => openDialog((close) => <RotateDialog webhook={webhook} onClose={close} />),
          },
          { label: words.delete, icon: Trash2Icon, danger: true, onSelect: remove },
        ]}
      />
    </CardRow>
  );
}

export function WebhooksPage() {
  const { webhook: chosenId } = useSearch({ from: '/settings/webhooks' });
  const query = useQuery(read('listWebhooks', {}));
  if (!query.data) return <Awaiting query={query} />;
  const { items } = query.data;
  const chosen = items.find(({ id }) => id === chosenId);
  if (chosen) return <Deliveries webhook={chosen} />;
  return (
    <Column>
      <Section
        title={settingsNames.webhooks}
        hint={t.hint}
        actions={
          <Button variant="primary" icon={PlusIcon} onClick={() => edit()}>
            {t.add}
          </Button>
        }
      >
        <CardList empty={t.none}>
          {items.map((webhook) => (
            <WebhookRow key={webhook.id} webhook={webhook} />
          ))}
        </CardList>
      </Section>
    </Column>
  );
}
