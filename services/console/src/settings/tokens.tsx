import { useQuery } from '@tanstack/react-query';
import { KeyRoundIcon, PlusIcon } from 'lucide-react';
import { api, read, useData, useIsAdmin } from '../api';
import {
  act,
  Button,
  CardList,
  CardRow,
  Column,
  Field,
  formatMoment,
  FormDialog,
  Input,
  openDialog,
  ReadError,
  Section,
  Select,
  showOnce,
  useEdits,
  useSubmit,
  words,
} from '../kit';
import { t } from './text';

const LIFETIMES = [
  ...['30', '90', '365'].map((value) => ({ value, label: t.days(value) })),
  { value: '0', label: t.neverExpires },
];

const datesOf = (created_at: string, expires_at: string | null): string =>
  `${t.created(formatMoment(created_at))} · ${expires_at ? t.expires(formatMoment(expires_at)) : t.neverExpires}`;

function TokenDialog({ joins, onClose }: { joins?: boolean; onClose: () => void }) {
  const {
    values: { name, days },
    bind,
  } = useEdits({ name: '', days: '90' });
  const create = useSubmit(
    async () => (joins ? api.createJoinToken({ name }) : api.createToken({ name, expires_in_days: Number(days) })),
    ({ token }) => {
      onClose();
      showOnce(name, token, joins ? t.joinUse : '');
    },
  );
  return (
    <FormDialog
      title={joins ? t.newJoinToken : t.newToken}
      onClose={onClose}
      action={create}
      onSubmit={create.mutate}
      submitLabel={words.create}
    >
      <Field label={words.name} name="name">
        <Input required {...bind('name')} />
      </Field>
      {!joins && (
        <Field label={t.lifetime}>
          <Select {...bind('days')} choices={LIFETIMES} />
        </Field>
      )}
    </FormDialog>
  );
}

function TokenRow({
  name,
  detail,
  body,
  revoke,
}: {
  name: string;
  detail: string;
  body: string;
  revoke: () => Promise<unknown>;
}) {
  return (
    <CardRow icon={<KeyRoundIcon />} title={name} detail={detail}>
      <Button
        variant="ghost"
        aria-label={t.revokeNamed(name)}
        onClick={() => act(revoke, { title: t.revokeNamed(name), body, action: words.revoke })}
      >
        {words.revoke}
      </Button>
    </CardRow>
  );
}

function JoinTokens() {
  const query = useQuery(read('listJoinTokens', {}));
  const tokens = query.data?.items;
  if (!tokens) return <ReadError query={query} />;
  return (
    <Section
      title={t.joinTokens}
      hint={t.joinHint}
      actions={
        <Button icon={PlusIcon} onClick={() => openDialog((close) => <TokenDialog joins onClose={close} />)}>
          {t.newJoinToken}
        </Button>
      }
    >
      <CardList empty={t.noTokens}>
        {tokens.map(({ id, name, created_at, expires_at }) => (
          <TokenRow
            key={id}
            name={name}
            detail={datesOf(created_at, expires_at)}
            body={t.revokeJoinBody}
            revoke={() => api.revokeJoinToken({ token_id: id })}
          />
        ))}
      </CardList>
    </Section>
  );
}

export function TokensPage() {
  const { items } = useData(read('listTokens', {}));
  const rows = (sessions: boolean) =>
    items
      .filter(
        ({ is_session, expires_at }) =>
          is_session === sessions && !(is_session && Date.parse(expires_at!) < Date.now()),
      )
      .map(({ id, name, created_at, expires_at }) => (
        <TokenRow
          key={id}
          name={name}
          detail={datesOf(created_at, expires_at)}
          body={t.revokeBody}
          revoke={() => api.revokeToken({ token_id: id })}
        />
      ));
  return (
    <Column>
      <Section
        title={t.personalTokens}
        hint={t.personalHint}
        actions={
          <Button
            variant="primary"
            icon={PlusIcon}
            onClick={() => openDialog((close) => <TokenDialog onClose={close} />)}
          >
            {t.newToken}
          </Button>
        }
      >
        <CardList empty={t.noTokens}>{rows(false)}</CardList>
      </Section>
      <Section title={t.sessions}>
        <CardList empty={words.none}>{rows(true)}</CardList>
      </Section>
      {useIsAdmin() && <JoinTokens />}
    </Column>
  );
}
