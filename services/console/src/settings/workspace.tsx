import { readNumber } from '@retinue/contracts/numbers';
import { useMutation } from '@tanstack/react-query';
import { Outlet } from '@tanstack/react-router';
import { HistoryIcon } from 'lucide-react';
import { Fragment, useState } from 'react';
import { api, can, useWorkspace } from '../api';
import { openHistory } from '../history/open-history';
import {
  Button,
  choicesOf,
  Column,
  EditForm,
  Field,
  FormDialog,
  Input,
  NumberInput,
  NavLink,
  openDialog,
  Page,
  Section,
  Select,
  Textarea,
  useEdits,
  WithSideNav,
  words,
} from '../kit';
import { useSettingsPages } from '../navigation/pages';
import { t } from './text';

export function SettingsLayout() {
  const links = useSettingsPages().map(({ to, label }) => (
    <Fragment key={to}>
      {to === '/settings/account' && <div className="m-2 border-t max-lg:hidden" />}
      <NavLink to={to} activeOptions={{ exact: true, includeSearch: false }}>
        {label}
      </NavLink>
    </Fragment>
  ));
  return (
    <Page title={words.settings}>
      <WithSideNav label={words.settings} links={links}>
        <Outlet />
      </WithSideNav>
    </Page>
  );
}

function DeleteDialog({ slug, onClose }: { slug: string; onClose: () => void }) {
  const [confirm, setConfirm] = useState('');
  const remove = useMutation({
    mutationFn: () => api.deleteWorkspace({ confirm }),
    onSuccess: () => location.assign('/'),
  });
  return (
    <FormDialog
      danger
      title={t.deleteWorkspace}
      description={t.deleteHint}
      onClose={onClose}
      action={remove}
      onSubmit={remove.mutate}
      submitLabel={words.delete}
    >
      <Field label={t.typeSlug(slug)} name="confirm">
        <Input mono required value={confirm} onChange={setConfirm} />
      </Field>
    </FormDialog>
  );
}

export function WorkspaceSettingsPage() {
  const workspace = useWorkspace();
  const { name, description, issue_prefix, context, network, slug } = workspace;
  const edits = useEdits({
    name,
    description,
    issue_prefix,
    context,
    network,
    links: String(workspace.max_chain_links),
    runs: String(workspace.max_chain_runs),
  });
  const { bind } = edits;
  const save = ({ links, runs, ...rest }: typeof edits.changes) =>
    api.updateWorkspace({
      ...rest,
      base_revision: workspace.revision,
      ...(links && { max_chain_links: readNumber('whole', links) }),
      ...(runs && { max_chain_runs: readNumber('whole', runs) }),
    });
  return (
    <Column>
      <Section
        title={t.workspace}
        actions={
          can(workspace, 'administer') && (
            <Button icon={HistoryIcon} onClick={() => openHistory({ noun: 'Workspace', key: {} })}>
              {words.history}
            </Button>
          )
        }
      >
        <EditForm edits={edits} save={save} refusal={!can(workspace, 'administer') && t.adminsOnly}>
          <div className="grid gap-4 sm:grid-cols-2">
            <Field label={words.name} name="name">
              <Input required {...bind('name')} />
            </Field>
            <Field label={t.prefix} name="issue_prefix">
              <Input mono required {...bind('issue_prefix')} />
            </Field>
            <div className="col-span-full flex flex-col gap-4">
              <Field label={words.description} name="description">
                <Input {...bind('description')} />
              </Field>
              <Field label={t.context} name="context" hint={t.contextHint}>
                <Textarea rows={6} {...bind('context')} />
              </Field>
              <Field label={t.network} name="network" hint={t.networkHint}>
                <Select
                  choices={choicesOf({ internet: t.eachChooses, restricted: t.allRestricted })}
                  {...bind('network')}
                />
              </Field>
            </div>
            <Field label={t.chainLinks} name="max_chain_links">
              <NumberInput kind="whole" required {...bind('links')} />
            </Field>
            <Field label={t.chainRuns} name="max_chain_runs">
              <NumberInput kind="whole" required {...bind('runs')} />
            </Field>
          </div>
        </EditForm>
      </Section>
      {can(workspace, 'own') && (
        <div className="rounded-lg border border-danger/30 p-4">
          <Section
            title={t.deleteWorkspace}
            hint={t.deleteHint}
            actions={
              <Button
                variant="danger"
                onClick={() => openDialog((close) => <DeleteDialog slug={slug} onClose={close} />)}
              >
                {t.deleteWorkspace}
              </Button>
            }
          />
        </div>
      )}
    </Column>
  );
}
