import { useMutation, useQuery } from '@tanstack/react-query';
import { api, keepSession, read } from '../api';
import { Awaiting, Button, Field, Form, FormError, Input, useEdits, words } from '../kit';
import { asSession } from './device';
import { ProviderButton } from './provider';
import { Entrance } from './sign-in';
import { t } from './text';

function PasswordForm({ invited, isOnlyWay }: { invited?: string; isOnlyWay: boolean }) {
  const { values, bind } = useEdits({ email: invited ?? '', password: '' });
  const signIn = useMutation({
    mutationFn: async () => {
      keepSession(await api.signInWithPassword({ ...values, ...asSession }));
      location.reload();
    },
  });
  return (
    <>
      <Form action={signIn} onSubmit={signIn.mutate}>
        <Field label={words.email} name="email">
          <Input type="email" required autoFocus={isOnlyWay && !invited} autoComplete="username" {...bind('email')} />
        </Field>
        <Field label={t.password} name="password">
          <Input type="password" required autoComplete="current-password" {...bind('password')} />
        </Field>
        <FormError />
        <Button type="submit" variant={isOnlyWay ? 'primary' : undefined} busy={signIn.isPending || signIn.isSuccess}>
          {t.signIn}
        </Button>
      </Form>
      <p className="text-xs text-muted">
        {t.noAccount} <code className="whitespace-nowrap">retinue admin sign-in-link</code>
      </p>
    </>
  );
}

/** Drawn in place of the page that was asked for, which then loads. */
export function SignInPage({ invited }: { invited?: string }) {
  const query = useQuery(read('getSignInMethods', {}));
  const methods = query.data;
  if (!methods && !query.error) return null;
  return (
    <Entrance title={t.signInTitle} hint={invited && t.signInFirst}>
      {!methods && <Awaiting query={query} />}
      {methods?.provider && <ProviderButton provider={methods.provider} />}
      {methods?.provider && methods.password && <hr />}
      {methods?.password && <PasswordForm invited={invited} isOnlyWay={!methods.provider} />}
    </Entrance>
  );
}
