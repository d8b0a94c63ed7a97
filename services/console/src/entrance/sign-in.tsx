import { hasCode } from '@retinue/contracts/errors';
import { useMutation, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { api, hasSession, keepSession, meQuery } from '../api';
import { Awaiting, Button, Field, Form, FormError, Input, useEdits, words } from '../kit';
import logo from '../logo.svg';
import { t } from './text';

/** The frame of every page outside a workspace. */
export function Entrance({ title, hint, children }: { title: string; hint?: string; children: ReactNode }) {
  return (
    <main className="mx-auto flex min-h-dvh max-w-sm flex-col justify-center gap-6 px-4 pt-8 pb-[14dvh]">
      <title>{`${title} · Retinue`}</title>
      <div className="text-center">
        <img src={logo} alt="" className="mx-auto mb-5 size-10" />
        <h1 className="text-lg font-semibold wrap-anywhere">{title}</h1>
        {hint && <p className="mt-1 wrap-anywhere text-muted">{hint}</p>}
      </div>
      <div className="flex flex-col gap-4 rounded-xl border bg-surface p-6 shadow-xs">{children}</div>
    </main>
  );
}

/** Drawn in place of the page that was asked for, which then loads. */
export function SignInPage({ invited }: { invited?: string }) {
  const { values, bind } = useEdits({ email: invited ?? '', password: '' });
  const signIn = useMutation({
    mutationFn: async () => {
      keepSession(await api.signInWithPassword({ ...values, session: true }));
      location.reload();
    },
  });
  return (
    <Entrance title={t.signInTitle} hint={invited && t.signInFirst}>
      <Form action={signIn} onSubmit={signIn.mutate}>
        <Field label={words.email} name="email">
          <Input type="email" required autoFocus={!invited} autoComplete="username" {...bind('email')} />
        </Field>
        <Field label={t.password} name="password">
          <Input type="password" required autoComplete="current-password" {...bind('password')} />
        </Field>
        <FormError />
        <Button type="submit" variant="primary" busy={signIn.isPending || signIn.isSuccess}>
          {t.signIn}
        </Button>
      </Form>
      <p className="text-xs text-muted">
        {t.noAccount} <code className="whitespace-nowrap">retinue admin sign-in-link</code>
      </p>
    </Entrance>
  );
}

/** Null when nobody is signed in. */
export function useVisitor() {
  const query = useQuery({ ...meQuery, enabled: hasSession });
  return { query, user: !hasSession || hasCode(query.error, 'unauthenticated') ? null : query.data };
}

export function SignedInOnly({ children }: { children: ReactNode }) {
  const { query, user } = useVisitor();
  if (user === null) return <SignInPage />;
  if (user) return children;
  return (
    query.error && (
      <main className="flex h-dvh">
        <Awaiting query={query} />
      </main>
    )
  );
}

export function NoSuchWorkspace() {
  return (
    <Entrance title={t.noWorkspace} hint={t.noWorkspaceHint}>
      <Button variant="primary" onClick={() => location.assign('/')}>
        {t.yourWorkspaces}
      </Button>
    </Entrance>
  );
}
