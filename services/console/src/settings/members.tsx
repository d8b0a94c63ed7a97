import type { Role, WorkspaceMember } from '@retinue/contracts';
import { useQuery } from '@tanstack/react-query';
import { LogOutIcon, MailIcon, PlusIcon } from 'lucide-react';
import { api, can, membersQuery, read, useData, useIsAdmin, useMe, useWorkspace } from '../api';
import {
  act,
  ActionsMenu,
  Avatar,
  Badge,
  Button,
  CardList,
  CardRow,
  choicesOf,
  Column,
  Field,
  formatMoment,
  FormDialog,
  Input,
  openDialog,
  PickerSelect,
  roleNames,
  ReadError,
  Section,
  Select,
  showOnce,
  useEdits,
  useSubmit,
  words,
} from '../kit';
import { settingsNames } from '../navigation/pages';
import { t } from './text';

const INVITED_ROLES = { member: roleNames.member, admin: roleNames.admin };

function InviteDialog({ onClose }: { onClose: () => void }) {
  const { values, bind } = useEdits({ email: '', role: 'member' as keyof typeof INVITED_ROLES });
  const invite = useSubmit(
    () => api.inviteMember(values),
    ({ invite_url }) => {
      onClose();
      showOnce(t.inviteLink, invite_url, t.inviteLinkHint);
    },
  );
  return (
    <FormDialog
      title={t.inviteTitle}
      description={t.inviteHint}
      onClose={onClose}
      action={invite}
      onSubmit={invite.mutate}
      submitLabel={t.invite}
    >
      <Field label={words.email} name="email">
        <Input type="email" required {...bind('email')} />
      </Field>
      <Field label={t.role} name="role">
        <Select {...bind('role')} choices={choicesOf(INVITED_ROLES)} />
      </Field>
    </FormDialog>
  );
}

function Invitations() {
  const query = useQuery(read('listInvitations', {}));
  const invitations = query.data?.items;
  if (!invitations?.length) return <ReadError query={query} />;
  return (
    <Section title={t.invitations}>
      <CardList empty={words.none}>
        {invitations.map(({ id, email, role, expires_at }) => (
          <CardRow
            key={id}
            icon={<MailIcon />}
            title={email}
            badges={<Badge>{roleNames[role]}</Badge>}
            detail={t.expires(formatMoment(expires_at))}
          >
            <Button
              variant="ghost"
              aria-label={t.revokeNamed(email)}
              onClick={() => act(() => api.revokeInvitation({ invitation_id: id }))}
            >
              {words.revoke}
            </Button>
          </CardRow>
        ))}
      </CardList>
    </Section>
  );
}

function questionAbout({ name, role }: WorkspaceMember, to: Role, isMe: boolean) {
  const body = to === 'owner' ? t.ownerGains : isMe ? t.cannotUndo : role === 'owner' && t.ownerLoses;
  return body ? { title: t.changeRoleTitle(name, roleNames[to]), body, action: t.changeRole } : undefined;
}

function MemberRow({ member }: { member: WorkspaceMember }) {
  const { user_id, name, email, role } = member;
  const workspace = useWorkspace();
  const isMe = useMe().id === user_id;
  const isOwner = can(workspace, 'own');
  const isChangeable = role === 'owner' ? isOwner : can(workspace, 'administer');
  const remove = async () => {
    await api.removeMember({ user_id });
    if (isMe) location.assign('/');
  };
  const label = isMe ? t.leave : words.remove;
  return (
    <CardRow icon={<Avatar name={name} />} title={name} badges={isMe && <Badge>{t.you}</Badge>} detail={email}>
      {isChangeable ? (
        <PickerSelect<Role>
          label={t.role}
          aria-label={t.roleOf(name)}
          className="w-28 shrink-0"
          value={role}
          choices={choicesOf(isOwner ? roleNames : INVITED_ROLES)}
          onChange={(to) => act(() => api.setMemberRole({ user_id, role: to }), questionAbout(member, to, isMe))}
        />
      ) : (
        <span className="w-28 px-2.5 text-muted">{roleNames[role]}</span>
      )}
      <span className="w-8 shrink-0">
        <ActionsMenu
          name={name}
          items={[
            (isMe || isChangeable) && {
              label,
              icon: LogOutIcon,
              danger: true,
              onSelect: () =>
                act(remove, { title: isMe ? t.leaveTitle : t.removeTitle(name), body: t.removeBody, action: label }),
            },
          ]}
        />
      </span>
    </CardRow>
  );
}

export function MembersPage() {
  const isAdmin = useIsAdmin();
  return (
    <Column>
      <Section
        title={settingsNames.members}
        hint={t.membersHint}
        actions={
          isAdmin && (
            <Button
              variant="primary"
              icon={PlusIcon}
              onClick={() => openDialog((close) => <InviteDialog onClose={close} />)}
            >
              {t.invite}
            </Button>
          )
        }
      >
        <CardList empty={words.none}>
          {useData(membersQuery).map((member) => (
            <MemberRow key={member.user_id} member={member} />
          ))}
        </CardList>
      </Section>
      {isAdmin && <Invitations />}
    </Column>
  );
}
