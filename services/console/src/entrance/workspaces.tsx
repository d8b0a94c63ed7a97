import { useMutation } from '@tanstack/react-query';
import { useEffect } from 'react';
import { api, endSession, lastWorkspace, useData, workspacePath, workspacesQuery } from '../api';
import { act, Button, Field, Form, FormError, Input, useEdits, words } from '../kit';
import { Entrance, SignedInOnly } from './sign-in';
import { t } from './text';

function NewWorkspace() {
  const { items: others } = useData(workspacesQuery);
  const { values, bind } = useEdits({ name: '', slug: '' });
  const create = useMutation({
    mutationFn: () => api.createWorkspace({ name: values.name, slug: values.slug || undefined }),
    onSuccess: ({ slug }) => location.assign(workspacePath(slug)),
  });
  return (
    <Entrance title={t.newWorkspace} hint={t.newWorkspaceHint}>
      <Form action={create} onSubmit={create.mutate}>
        <Field label={words.name} name="name">
          <Input required autoFocus {...bind('name')} />
        </Field>
        <Field label={t.slug} name="slug" hint={t.slugHint} aside={words.optional}>
          <Input mono {...bind('slug')} />
        </Field>
        <FormError />
        <Button type="submit" variant="primary" busy={create.isPending || create.isSuccess}>
          {words.create}
        </Button>
        {others.length > 0 ? (
          <Button variant="ghost" onClick={() => location.assign('/')}>
            {words.cancel}
          </Button>
        ) : (
          <Button variant="ghost" onClick={() => act(endSession)}>
            {t.signOut}
          </Button>
        )}
      </Form>
    </Entrance>
  );
}

export function NewWorkspacePage() {
  return (
    <SignedInOnly>
      <NewWorkspace />
    </SignedInOnly>
  );
}

function OpenWorkspace() {
  const { items } = useData(workspacesQuery);
  const wanted = new URLSearchParams(location.search).get('workspace') ?? lastWorkspace();
  const slug = (items.find((workspace) => wanted === workspace.id || wanted === workspace.slug) ?? items[0])?.slug;
  useEffect(() => location.replace(slug ? workspacePath(slug) : '/new'), [slug]);
  return null;
}

export function StartPage() {
  return (
    <SignedInOnly>
      <OpenWorkspace />
    </SignedInOnly>
  );
}
