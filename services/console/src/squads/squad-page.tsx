import type { Assignee, Squad, SquadMember } from '@retinue/contracts';
import { useParams } from '@tanstack/react-router';
import { ArchiveIcon, CircleDotIcon, CrownIcon, PencilIcon, PlusIcon, XIcon } from 'lucide-react';
import { useState } from 'react';
import { api, read, useData } from '../api';
import { historyItem } from '../history/open-history';
import { openNewIssue } from '../issues/open-new-issue';
import {
  act,
  ActionsMenu,
  Avatar,
  Badge,
  Button,
  CardList,
  CardRow,
  Column,
  EditForm,
  Field,
  FormDialog,
  Input,
  openDialog,
  Page,
  Picker,
  Section,
  Textarea,
  useEdits,
  useSubmit,
  words,
} from '../kit';
import { assigneeChoices } from '../people/choices';
import { t } from './text';

function RoleDialog({ squad_id, member, onClose }: { squad_id: string; member: SquadMember; onClose: () => void }) {
  const [role, setRole] = useState(member.role);
  const save = useSubmit(() => api.setSquadRole({ squad_id, member_id: member.member_id, role }), onClose);
  return (
    <FormDialog title={member.name} onClose={onClose} action={save} onSubmit={save.mutate} submitLabel={words.save}>
      <Field label={t.role} name="role">
        <Textarea value={role} onChange={setRole} />
      </Field>
    </FormDialog>
  );
}

function Members({ squad, isEditor }: { squad: Squad; isEditor: boolean }) {
  const { id: squad_id, members, leader_id } = squad;
  const add = ({ id, type }: Assignee) =>
    act(() => api.addSquadMember({ squad_id, member_id: id, member_type: type === 'agent' ? type : 'member' }));
  const isWanted = ({ id, type }: Assignee) => type !== 'squad' && !members.some(({ member_id }) => member_id === id);
  return (
    <Section
      title={t.members}
      hint={t.membersHint}
      actions={
        isEditor && (
          <Picker label={t.findMember} useChoices={assigneeChoices(add, { isWanted })}>
            <Button icon={PlusIcon}>{t.addMember}</Button>
          </Picker>
        )
      }
    >
      <CardList empty={words.none}>
        {members.map((member) => {
          const { member_id, member_type, name, avatar_url, role, archived } = member;
          const isLeader = member_id === leader_id;
          return (
            <CardRow
              key={member_id}
              icon={<Avatar name={name} url={avatar_url} />}
              title={name}
              detail={role || t.noRole}
              badges={
                <>
                  {isLeader && <Badge tone="accent">{t.leader}</Badge>}
                  {archived && <Badge>{words.archived}</Badge>}
                </>
              }
            >
              {isEditor && (
                <ActionsMenu
                  name={name}
                  items={[
                    {
                      label: t.editRole,
                      icon: PencilIcon,
                      onSelect: () =>
                        openDialog((close) => <RoleDialog squad_id={squad_id} member={member} onClose={close} />),
                    },
                    !isLeader &&
                      member_type === 'agent' && {
                        label: t.makeLeader,
                        icon: CrownIcon,
                        onSelect: () => act(() => api.updateSquad({ squad_id, leader_id: member_id })),
                      },
                    !isLeader && {
                      label: words.remove,
                      icon: XIcon,
                      danger: true,
                      onSelect: () => act(() => api.removeSquadMember({ squad_id, member_id })),
                    },
                  ]}
                />
              )}
            </CardRow>
          );
        })}
      </CardList>
    </Section>
  );
}

export function SquadPage() {
  const { squadId: squad_id } = useParams({ from: '/squads/$squadId' });
  const squad = useData(read('getSquad', { squad_id }));
  const { name, description, instructions, avatar_url, archived_at } = squad;
  const edits = useEdits({ name, description, instructions });
  const isEditor = squad.can_edit && !archived_at;
  const actions = (
    <>
      {squad.can_run && (
        <Button
          variant="primary"
          icon={CircleDotIcon}
          shrinks
          onClick={() => openNewIssue({ assignee: { type: 'squad', id: squad_id, name, avatar_url } })}
        >
          {t.assignIssue}
        </Button>
      )}
      <ActionsMenu
        name={name}
        items={[
          isEditor && historyItem({ noun: 'Squad', key: { squad_id } }),
          isEditor && {
            label: words.archive,
            icon: ArchiveIcon,
            danger: true,
            onSelect: () =>
              act(() => api.archiveSquad({ squad_id }), {
                title: t.archiveTitle(name),
                body: t.archiveBody,
                action: words.archive,
              }),
          },
        ]}
      />
    </>
  );
  return (
    <Page
      title={name}
      parent={{ label: words.squads, to: '/squads' }}
      badge={archived_at && <Badge>{words.archived}</Badge>}
      actions={actions}
    >
      <Column>
        <Members squad={squad} isEditor={isEditor} />
        <Section title={t.about}>
          <EditForm
            edits={edits}
            save={(changes) => api.updateSquad({ ...changes, squad_id, base_revision: squad.revision })}
            refusal={!isEditor && (archived_at ? words.archived : t.readOnly)}
          >
            <Field label={words.name} name="name">
              <Input required {...edits.bind('name')} />
            </Field>
            <Field label={words.description} name="description">
              <Input {...edits.bind('description')} />
            </Field>
            <Field label={words.instructions} name="instructions" hint={t.instructionsHint}>
              <Textarea rows={6} {...edits.bind('instructions')} />
            </Field>
          </EditForm>
        </Section>
      </Column>
    </Page>
  );
}
