import { useNavigate, useParams, useSearch } from '@tanstack/react-router';
import { FilePlusIcon, FileTextIcon, RotateCwIcon, Trash2Icon } from 'lucide-react';
import { api, can, read, useData } from '../api';
import { historyItem } from '../history/open-history';
import { act, ActionsMenu, Button, Column, FileButton, NavLink, openDialog, Page, WithSideNav, words } from '../kit';
import { AddFileDialog } from './add-file-dialog';
import { RefreshSkillDialog } from './skill-dialogs';
import { FileEditor, SkillEditor } from './skill-editors';
import { t } from './text';

export function SkillPage() {
  const { skillId: skill_id } = useParams({ from: '/skills/$skillId' });
  const search = useSearch({ from: '/skills/$skillId' });
  const navigate = useNavigate({ from: '/skills/$skillId' });
  const skill = useData(read('getSkill', { skill_id }));
  const isEditor = can(skill, 'edit');

  const addFile = (upload?: File) =>
    openDialog((close) => (
      <AddFileDialog
        skill={skill}
        upload={upload}
        onAdded={({ path }) => navigate({ search: { file: path } })}
        onClose={close}
      />
    ));
  const remove = async () => {
    await api.deleteSkill({ skill_id });
    await navigate({ to: '/skills', ignoreBlocker: true });
  };
  const actions = isEditor && (
    <>
      <Button icon={FilePlusIcon} shrinks onClick={() => addFile()}>
        {t.newFile}
      </Button>
      <FileButton shrinks onFile={addFile}>
        {t.upload}
      </FileButton>
      <ActionsMenu
        name={skill.name}
        items={[
          skill.source_url !== null && {
            label: t.refresh,
            icon: RotateCwIcon,
            onSelect: () => openDialog((close) => <RefreshSkillDialog skill={skill} onClose={close} />),
          },
          historyItem({ noun: 'Skill', key: { skill_id } }),
          {
            label: words.delete,
            icon: Trash2Icon,
            danger: true,
            onSelect: () =>
              act(remove, { title: words.deleteNamed(skill.name), body: t.deleteBody, action: words.delete }),
          },
        ]}
      />
    </>
  );
  const links = [undefined, ...skill.files.map(({ path }) => path)].map((path) => (
    <NavLink
      key={path ?? ''}
      from="/skills/$skillId"
      search={{ file: path }}
      activeOptions={{ explicitUndefined: true }}
      title={path}
    >
      <FileTextIcon />
      <span className="truncate">{path ?? 'SKILL.md'}</span>
    </NavLink>
  ));
  return (
    <Page title={skill.name} parent={{ label: words.skills, to: '/skills' }} actions={actions}>
      <WithSideNav label={t.files} links={links}>
        <Column>
          {search.file ? (
            <FileEditor key={search.file} skill={skill} path={search.file} />
          ) : (
            <SkillEditor skill={skill} />
          )}
        </Column>
      </WithSideNav>
    </Page>
  );
}
