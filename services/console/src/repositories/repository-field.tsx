import { useQuery } from '@tanstack/react-query';
import { read } from '../api';
import { Field, ReadError, PickerSelect, words, type Bound } from '../kit';
import { t } from './text';

/** Absent in a workspace that has no repositories. */
export function RepositoryField(bound: Bound<string>) {
  const query = useQuery(read('listRepositories', {}));
  const repositories = query.data?.items;
  if (!repositories?.length) return <ReadError query={query} />;
  return (
    <Field label={t.repository} name="repository_url">
      <PickerSelect
        label={t.repository}
        {...bound}
        title={t.repositoryHint}
        choices={[{ value: '', label: words.none }, ...repositories.map(({ url }) => ({ value: url, label: url }))]}
      />
    </Field>
  );
}
