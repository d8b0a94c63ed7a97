import type { SkillSummary } from '@retinue/contracts';
import { useQuery } from '@tanstack/react-query';
import { useNavigate } from '@tanstack/react-router';
import { useState } from 'react';
import { api, can, read, runtimeName, runtimesQuery, useData } from '../api';
import {
  base64Of,
  choicesOf,
  Field,
  FileButton,
  FormDialog,
  Input,
  Segmented,
  Select,
  Textarea,
  useEdits,
  useSubmit,
  words,
  type Bound,
  type Choice,
} from '../kit';
import { t } from './text';

function useOpenSkill(onClose: () => void) {
  const navigate = useNavigate();
  return ({ id }: SkillSummary) => {
    onClose();
    return navigate({ to: '/skills/$skillId', params: { skillId: id } });
  };
}

export function NewSkillDialog({ onClose }: { onClose: () => void }) {
  const { values, bind } = useEdits({ name: '', description: '' });
  const create = useSubmit(() => api.createSkill({ ...values, content: `# ${values.name}\n` }), useOpenSkill(onClose));
  return (
    <FormDialog
      title={t.newSkill}
      onClose={onClose}
      action={create}
      onSubmit={create.mutate}
      submitLabel={words.create}
    >
      <Field label={words.name} name="name">
        <Input required {...bind('name')} />
      </Field>
      <Field label={words.description} name="description" hint={t.descriptionHint}>
        <Textarea {...bind('description')} />
      </Field>
    </FormDialog>
  );
}

const withPrompt = (choices: Choice[]): Choice[] => [{ value: '', label: t.choose }, ...choices];

function MachineFields({ runtime, skill }: { runtime: Bound<string>; skill: Bound<string> }) {
  const runtimes = useData(runtimesQuery).filter((other) => other.status === 'online' && can(other, 'copy_skills'));
  const skills = useQuery({
    ...read('listRuntimeSkills', { runtime_id: runtime.value }),
    enabled: runtime.value !== '',
    staleTime: 0,
  });
  return (
    <>
      <Field label={words.runtime} name="runtime_id" hint={runtimes.length === 0 ? t.noOwnRuntime : undefined}>
        <Select
          required
          {...runtime}
          choices={withPrompt(runtimes.map((other) => ({ value: other.id, label: runtimeName(other) })))}
        />
      </Field>
      <Field label={t.skill} name="runtime_skill" hint={skills.error?.message}>
        <Select
          required
          {...skill}
          choices={withPrompt(skills.data?.items.map(({ name }) => ({ value: name, label: name })) ?? [])}
        />
      </Field>
    </>
  );
}

const isOnGithub = (url: string): boolean =>
  /^\s*(?:https?:\/\/)?(?:www\.)?(?:github\.com|raw\.githubusercontent\.com)\//i.test(url);

function GithubTokenField(bound: Bound<string>) {
  return (
    <Field label={t.githubToken} name="github_token" hint={t.githubTokenHint} aside={words.optional}>
      <Input mono type="password" autoComplete="off" {...bound} />
    </Field>
  );
}

export function RefreshSkillDialog({ skill, onClose }: { skill: SkillSummary; onClose: () => void }) {
  const [token, setToken] = useState('');
  const refresh = useSubmit(() => api.refreshSkill({ skill_id: skill.id, github_token: token || undefined }), onClose);
  return (
    <FormDialog
      title={t.refreshTitle}
      description={t.refreshBody}
      onClose={onClose}
      action={refresh}
      onSubmit={refresh.mutate}
      submitLabel={t.replace}
    >
      {isOnGithub(skill.source_url ?? '') && <GithubTokenField value={token} onChange={setToken} />}
    </FormDialog>
  );
}

const CONFLICT_NAMES = { fail: t.fail, rename: t.rename, overwrite: t.overwrite };

export function ImportSkillDialog({ onClose }: { onClose: () => void }) {
  const [source, setSource] = useState<'url' | 'file' | 'machine'>('url');
  const [file, setFile] = useState<File>();
  const { values, bind } = useEdits({
    url: '',
    github_token: '',
    runtime_id: '',
    runtime_skill: '',
    on_conflict: 'fail' as keyof typeof CONFLICT_NAMES,
  });
  const { url, github_token, runtime_id, runtime_skill, on_conflict } = values;
  const sources = {
    url: () => ({ url, github_token: (isOnGithub(url) && github_token) || undefined }),
    machine: () => ({ runtime_id, runtime_skill }),
    file: async () => file && { file: await base64Of(file, 33), file_name: file.name },
  };
  const submit = useSubmit(
    async () => (await api.importSkill({ ...(await sources[source]()), on_conflict })).skill!,
    useOpenSkill(onClose),
  );
  return (
    <FormDialog title={t.importSkill} onClose={onClose} action={submit} onSubmit={submit.mutate} submitLabel={t.import}>
      <Segmented
        label={t.source}
        value={source}
        onChange={setSource}
        choices={choicesOf({ url: 'URL', file: t.file, machine: t.machine })}
      />
      {source === 'url' && (
        <Field label="URL" name="url" hint={t.urlHint}>
          <Input mono required {...bind('url')} />
        </Field>
      )}
      {source === 'url' && isOnGithub(url) && <GithubTokenField {...bind('github_token')} />}
      {source === 'file' && (
        <Field group label={t.file} name="file" hint={t.fileHint}>
          <FileButton onFile={setFile}>{file?.name ?? t.chooseFile}</FileButton>
        </Field>
      )}
      {source === 'machine' && <MachineFields runtime={bind('runtime_id')} skill={bind('runtime_skill')} />}
      <Field label={t.onConflict}>
        <Select {...bind('on_conflict')} choices={choicesOf(CONFLICT_NAMES)} />
      </Field>
    </FormDialog>
  );
}
