import type { Skill, SkillFile } from '@retinue/contracts';
import { RetinueError } from '@retinue/contracts/errors';
import { useNavigate, useParams, useSearch } from '@tanstack/react-router';
import { FilePlusIcon, FileTextIcon, RotateCwIcon, Trash2Icon } from 'lucide-react';
import { useState } from 'react';
import { api, can, read, useData } from '../api';
import {
  act,
  ActionsMenu,
  base64Of,
  Button,
  Column,
  Field,
  FileButton,
  FormDialog,
  Input,
  NavLink,
  openDialog,
  Page,
  useSubmit,
  WithSideNav,
  words,
} from '../kit';
import { FileEditor, SkillEditor } from './skill-editors';
import { t } from './text';

const holds = ({ files }: Skill, wanted: string): boolean => files.some(({ path }) => path === wanted);

function NewFileDialog({
  skill,
  onCreated,
  onClose,
}: {
  skill: Skill;
  onCreated: (file: SkillFile) => unknown;
  onClose: () => void;
}) {
  const [path, setPath] = useState('');
  const create = useSubmit(
    () =>
      holds(skill, path)
        ? Promise.reject(RetinueError.invalid('path', t.pathTaken))
        : api.putSkillFile({ skill_id: skill.id, path, content: '' }),
    (file) => {
      onClose();
      return onCreated(file);
    },
  );
  return (
    <FormDialog title={t.newFile} onClose={onClose} action={create} onSubmit={create.mutate} submitLabel={words.create}>
      <Field label={t.path} name="path">
        <Input mono required placeholder="references/notes.md" value={path} onChange={setPath} />
      </Field>
    </FormDialog>
  );
}

export function SkillPage() {
  const { skillId: skill_id } = useParams({ from: '/skills/$skillId' });
  const search = useSearch({ from: '/skills/$skillId' });
  const navigate = useNavigate({ from: '/skills/$skillId' });
  const skill = useData(read('getSkill', { skill_id }));
  const file = skill.files.find(({ path }) => path === search.file);
  const isEditor = can(skill, 'edit');

  const upload = (chosen: File) =>
    act(
      async () => api.putSkillFile({ skill_id, path: chosen.name, data: await base64Of(chosen, 8) }),
      holds(skill, chosen.name)
        ? { title: t.replaceTitle(chosen.name), body: t.fileLost, action: t.replace }
        : undefined,
    );
  const remove = async () => {
    await api.deleteSkill({ skill_id });
    await navigate({ to: '/skills', ignoreBlocker: true });
  };
  const actions = isEditor && (
    <>
      <Button
        icon={FilePlusIcon}
        shrinks
        onClick={() =>
          openDialog((close) => (
            <NewFileDialog
              skill={skill}
              onCreated={({ path }) => navigate({ search: { file: path } })}
              onClose={close}
            />
          ))
        }
      >
        {t.newFile}
      </Button>
      <FileButton shrinks onFile={upload}>
        {t.upload}
      </FileButton>
      <ActionsMenu
        name={skill.name}
        items={[
          skill.source_url !== null && {
            label: t.refresh,
            icon: RotateCwIcon,
            onSelect: () =>
              act(() => api.refreshSkill({ skill_id }), {
                title: t.refreshTitle,
                body: t.refreshBody,
                action: t.replace,
              }),
          },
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
          {file ? <FileEditor key={file.path} skill={skill} file={file} /> : <SkillEditor skill={skill} />}
        </Column>
      </WithSideNav>
    </Page>
  );
}
