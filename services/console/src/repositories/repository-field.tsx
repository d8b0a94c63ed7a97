import { useQuery } from '@tanstack/react-query';
import { read } from '../api';
import { Field, Select, words, type Bound } from '../kit';
import { t } from './text';

/** Absent in a workspace that has no repositories. */
export function RepositoryField(bound: Bound<string>) {
  const repositories = useQuery(read('listRepositories', {})).data?.items;
  if (!repositories?.length) return null;
  return (
    <Field label={t.repository} name="repository_url">
      <Select
        {...bound}
        title={t.repositoryHint}
        choices={[{ value: '', label: words.none }, ...repositories.map(({ url }) => ({ value: url, label: url }))]}
      />
    </Field>
  );
}
