import { Link, useNavigate, useSearch } from '@tanstack/react-router';
import { CrownIcon, PlusIcon, UsersIcon } from 'lucide-react';
import { api, readAll, useData } from '../api';
import {
  act,
  Avatar,
  Button,
  Empty,
  Field,
  FormDialog,
  Input,
  Notice,
  openDialog,
  Page,
  Picker,
  PickerButton,
  useEdits,
  useSubmit,
  VirtualList,
  words,
} from '../kit';
import { agentChoices } from '../people/choices';
import { AgentName } from '../people/names';
import { t } from './text';

function NewSquadDialog({ leaderId = '', onClose }: { leaderId?: string; onClose: () => void }) {
  const navigate = useNavigate();
  const { values, bind, set } = useEdits({ name: '', leader_id: leaderId });
  const create = useSubmit(
    () => api.createSquad(values),
    ({ id }) => {
      onClose();
      return navigate({ to: '/squads/$squadId', params: { squadId: id } });
    },
  );
  return (
    <FormDialog
      title={t.newSquad}
      onClose={onClose}
      action={create}
      onSubmit={create.mutate}
      submitLabel={words.create}
    >
      <Field label={words.name} name="name">
        <Input required {...bind('name')} />
      </Field>
      <Field label={t.leader} name={values.leader_id ? undefined : 'leader_id'} hint={t.leaderHint}>
        <Picker label={t.choose} useChoices={agentChoices(({ id }) => set({ leader_id: id }))}>
          <PickerButton>{values.leader_id ? <AgentName id={values.leader_id} /> : t.choose}</PickerButton>
        </Picker>
      </Field>
    </FormDialog>
  );
}

export function SquadsPage() {
  const { add } = useSearch({ from: '/squads' });
  const navigate = useNavigate();
  const squads = useData(readAll('listSquads', {}));
  const create = (
    <Button
      variant="primary"
      icon={PlusIcon}
      onClick={() => openDialog((close) => <NewSquadDialog leaderId={add} onClose={close} />)}
    >
      {t.newSquad}
    </Button>
  );
  const addTo = (squad_id: string) =>
    act(async () => {
      await api.addSquadMember({ squad_id, member_id: add! });
      await navigate({ to: '/squads/$squadId', params: { squadId: squad_id } });
    });
  return (
    <Page title={words.squads} actions={create}>
      {add && (
        <div className="border-b p-3">
          <Notice>
            {t.pickToAdd} <AgentName id={add} />
          </Notice>
        </div>
      )}
      {squads.length === 0 ? (
        <Empty icon={UsersIcon} title={t.noSquads} hint={t.noSquadsHint}>
          {create}
        </Empty>
      ) : (
        <VirtualList label={words.squads} items={squads} keyOf={({ id }) => id}>
          {({ id, name, description, avatar_url, leader_name, members, can_edit }) => (
            <div className="flex items-center border-b">
              <Link
                to="/squads/$squadId"
                params={{ squadId: id }}
                className="row min-h-0 min-w-0 flex-1 self-stretch border-0"
              >
                <Avatar name={name} url={avatar_url} />
                <span className="flex-1 truncate text-muted">
                  <span className="mr-3 font-medium text-ink">{name}</span>
                  {description}
                </span>
                <span className="flex w-48 items-center gap-1.5 text-muted max-sm:hidden">
                  <CrownIcon role="img" aria-label={t.leader} className="size-3.5" />
                  <span className="truncate">{leader_name}</span>
                </span>
                <span className="text-right text-muted sm:w-24">{t.memberCount(members.length)}</span>
              </Link>
              {add && can_edit && (
                <Button className="mr-4" onClick={() => addTo(id)}>
                  {t.addHere}
                </Button>
              )}
            </div>
          )}
        </VirtualList>
      )}
    </Page>
  );
}
