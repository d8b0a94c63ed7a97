import { GitBranchIcon, PlusIcon, Trash2Icon } from 'lucide-react';
import { api, read, useData, useIsAdmin } from '../api';
import {
  act,
  Button,
  CardList,
  CardRow,
  Column,
  Field,
  FormDialog,
  IconButton,
  Input,
  openDialog,
  Section,
  useEdits,
  useSubmit,
  words,
} from '../kit';
import { settingsNames } from '../navigation/pages';
import { t } from './text';

function AddDialog({ onClose }: { onClose: () => void }) {
  const { values, bind } = useEdits({ url: '', description: '' });
  // The repository may be there already, and an empty description would then clear its own.
  const add = useSubmit(
    () => api.addRepository({ url: values.url, description: values.description.trim() || undefined }),
    onClose,
  );
  return (
    <FormDialog title={t.addRepository} onClose={onClose} action={add} onSubmit={add.mutate} submitLabel={words.add}>
      <Field label="URL" name="url" hint={t.urlHint}>
        <Input mono required placeholder="git@example.com:team/app.git" {...bind('url')} />
      </Field>
      <Field label={words.description} name="description" hint={t.agentsRead} aside={words.optional}>
        <Input {...bind('description')} />
      </Field>
    </FormDialog>
  );
}

export function RepositoriesPage() {
  const isAdmin = useIsAdmin();
  const { items } = useData(read('listRepositories', {}));
  return (
    <Column>
      <Section
        title={settingsNames.repositories}
        hint={t.repositoriesHint}
        actions={
          isAdmin && (
            <Button
              variant="primary"
              icon={PlusIcon}
              onClick={() => openDialog((close) => <AddDialog onClose={close} />)}
            >
              {t.addRepository}
            </Button>
          )
        }
      >
        <CardList empty={t.noRepositories}>
          {items.map(({ id, url, description }) => (
            <CardRow key={id} icon={<GitBranchIcon />} title={url} detail={description}>
              {isAdmin && (
                <IconButton
                  icon={Trash2Icon}
                  label={words.removeNamed(url)}
                  onClick={() =>
                    act(() => api.removeRepository({ repository_id: id }), {
                      title: t.removeTitle(url),
                      body: t.removeRepositoryBody,
                      action: words.remove,
                    })
                  }
                />
              )}
            </CardRow>
          ))}
        </CardList>
      </Section>
    </Column>
  );
}
