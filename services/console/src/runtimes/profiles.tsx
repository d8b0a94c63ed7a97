import { useQuery } from '@tanstack/react-query';
import { PlusIcon, Trash2Icon } from 'lucide-react';
import { api, readAll, runtimesQuery, useData, useIsAdmin } from '../api';
import {
  act,
  Badge,
  Button,
  CardList,
  CardRow,
  Field,
  FormDialog,
  IconButton,
  Input,
  openDialog,
  ReadError,
  Section,
  Switch,
  useEdits,
  useSubmit,
  words,
} from '../kit';
import { t } from './text';

function ProfileDialog({ onClose }: { onClose: () => void }) {
  const { values, bind } = useEdits({ display_name: '', protocol_family: '', command_name: '' });
  const known = new Set(useData(runtimesQuery).map(({ provider }) => provider));
  const create = useSubmit(() => api.createProfile(values), onClose);
  return (
    <FormDialog title={t.addProfile} onClose={onClose} action={create} onSubmit={create.mutate} submitLabel={words.add}>
      <Field label={words.name} name="display_name">
        <Input required {...bind('display_name')} />
      </Field>
      <Field label={t.basedOn} name="protocol_family" hint={t.basedOnHint}>
        <Input required mono list="tools" {...bind('protocol_family')} />
        <datalist id="tools">
          {[...known].map((id) => (
            <option key={id}>{id}</option>
          ))}
        </datalist>
      </Field>
      <Field label={t.command} name="command_name" hint={t.commandHint}>
        <Input required mono {...bind('command_name')} />
      </Field>
    </FormDialog>
  );
}

export function Profiles() {
  const isAdmin = useIsAdmin();
  const query = useQuery(readAll('listProfiles', {}));
  const profiles = query.data;
  if (!profiles || (!isAdmin && profiles.length === 0)) return <ReadError query={query} />;
  return (
    <Section
      title={t.profiles}
      hint={t.profilesHint}
      actions={
        isAdmin && (
          <Button icon={PlusIcon} onClick={() => openDialog((close) => <ProfileDialog onClose={close} />)}>
            {t.addProfile}
          </Button>
        )
      }
    >
      <CardList empty={t.noProfiles}>
        {profiles.map(({ id: profile_id, display_name: name, command_name, fixed_args, protocol_family, enabled }) => (
          <CardRow
            key={profile_id}
            title={name}
            badges={<Badge>{protocol_family}</Badge>}
            detail={<code>{[command_name, ...fixed_args].join(' ')}</code>}
          >
            <Switch
              label={t.enabled(name)}
              checked={enabled}
              disabled={!isAdmin}
              onChange={(checked) => act(() => api.updateProfile({ profile_id, enabled: checked }))}
            />
            {isAdmin && (
              <IconButton
                icon={Trash2Icon}
                label={words.removeNamed(name)}
                onClick={() =>
                  act(() => api.deleteProfile({ profile_id }), {
                    title: words.deleteNamed(name),
                    body: t.profileDeleteBody,
                    action: words.delete,
                  })
                }
              />
            )}
          </CardRow>
        ))}
      </CardList>
    </Section>
  );
}
