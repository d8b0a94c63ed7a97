import type { Skill, SkillFile } from '@retinue/contracts';
import { useNavigate } from '@tanstack/react-router';
import { DownloadIcon, FileIcon, Trash2Icon } from 'lucide-react';
import { useState } from 'react';
import { api, can } from '../api';
import { Markdown } from '../content/markdown';
import {
  act,
  base64Of,
  Button,
  bytesOf,
  choicesOf,
  download,
  EditForm,
  Empty,
  Field,
  FileButton,
  Input,
  Notice,
  Segmented,
  Switch,
  Textarea,
  useEdits,
  words,
  type Bound,
} from '../kit';
import { replacing } from './add-file-dialog';
import { t } from './text';

const FRONT_MATTER = /^---\r?\n.*?\r?\n---\r?\n/s;

const isMarkdown = (path: string): boolean => /\.md$/i.test(path);

function TextField({ path, ...bound }: Bound<string> & { path: string }) {
  const [view, setView] = useState<'source' | 'preview'>('source');
  // A text area has only LF, which would change every line of a file from Windows.
  const [lineEnd] = useState(bound.value.includes('\r\n') ? '\r\n' : '\n');
  const views = choicesOf({ source: words.edit, preview: t.preview });
  return (
    <Field
      label={path}
      name="content"
      aside={isMarkdown(path) && <Segmented label={t.view} value={view} onChange={setView} choices={views} />}
    >
      {view === 'source' ? (
        <Textarea
          mono
          rows={18}
          value={bound.value.replaceAll('\r\n', '\n')}
          onChange={(text) => bound.onChange(text.replaceAll('\n', lineEnd))}
        />
      ) : (
        <div className="min-h-96 rounded-md border p-4">
          <Markdown text={bound.value.replace(FRONT_MATTER, '')} />
        </div>
      )}
    </Field>
  );
}

export function SkillEditor({ skill }: { skill: Skill }) {
  const { id: skill_id, name, description, content, source_url } = skill;
  const edits = useEdits({ name, description, content });
  const readOnly = !can(skill, 'edit');
  return (
    <EditForm
      refusal={readOnly && t.readOnly}
      edits={edits}
      save={(changes) => api.updateSkill({ ...changes, skill_id, base_revision: skill.revision })}
    >
      <Field label={words.name} name="name" hint={source_url ?? undefined}>
        <Input required {...edits.bind('name')} />
      </Field>
      <Field label={words.description} name="description" hint={t.descriptionHint}>
        <Textarea rows={2} {...edits.bind('description')} />
      </Field>
      <TextField path="SKILL.md" {...edits.bind('content')} />
    </EditForm>
  );
}

function FileActions({ skill, file }: { skill: Skill; file: SkillFile }) {
  const { id: file_id, skill_id, path } = file;
  const navigate = useNavigate({ from: '/skills/$skillId' });
  const saveCopy = async () => {
    const reply = await api.getSkillFile({ skill_id, file_id });
    download(path.split('/').at(-1)!, bytesOf(reply.content));
  };
  const remove = async () => {
    await api.deleteSkillFile({ skill_id, file_id, base_revision: skill.revision });
    await navigate({ search: {}, ignoreBlocker: true });
  };
  const replace = (chosen: File) =>
    act(
      async () => api.putSkillFile({ skill_id, path, data: await base64Of(chosen, 8), base_revision: skill.revision }),
      replacing(path),
    );
  return (
    <>
      <Button icon={DownloadIcon} onClick={() => act(saveCopy)}>
        {t.download}
      </Button>
      {can(skill, 'edit') && (
        <>
          <FileButton onFile={replace}>{t.replace}</FileButton>
          <Button
            variant="danger"
            icon={Trash2Icon}
            onClick={() => act(remove, { title: words.deleteNamed(path), body: t.keptInHistory, action: words.delete })}
          >
            {words.delete}
          </Button>
        </>
      )}
    </>
  );
}

/** Unsaved text stays if its file is deleted meanwhile, or stops being text. Saving it then makes the file anew. */
export function FileEditor({ skill, path }: { skill: Skill; path: string }) {
  const file = skill.files.find((other) => other.path === path);
  const [wasExecutable] = useState(file?.executable ?? false);
  const edits = useEdits({ content: file?.content ?? null, executable: file?.executable ?? wasExecutable });
  const { content, executable } = edits.values;
  const actions = file && <FileActions skill={skill} file={file} />;
  if (content === null)
    return (
      <Empty icon={FileIcon} title={file ? t.notText : t.noSuchFile} hint={path}>
        {actions}
      </Empty>
    );
  return (
    <div className="flex flex-col gap-4">
      {file ? (
        <div className="flex justify-end gap-2">{actions}</div>
      ) : (
        <Notice tone="warning">{t.deletedMeanwhile}</Notice>
      )}
      <EditForm
        refusal={!can(skill, 'edit') && t.readOnly}
        edits={edits}
        save={() => api.putSkillFile({ skill_id: skill.id, path, content, executable, base_revision: skill.revision })}
      >
        <TextField path={path} value={content} onChange={edits.bind('content').onChange} />
        <div className="flex items-center gap-2">
          <Switch label={t.executable} checked={executable} onChange={edits.bind('executable').onChange} />
          <span aria-hidden>{t.executable}</span>
        </div>
      </EditForm>
    </div>
  );
}
