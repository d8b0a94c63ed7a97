import type { SignedIn } from '@retinue/contracts';
import { confirmationCode, inviteLink } from '@retinue/contracts/addresses';
import { useMutation, useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { api, keepSession, read, useMe } from '../api';
import {
  Awaiting,
  Button,
  Copyable,
  Field,
  Form,
  FormError,
  Input,
  messageOf,
  Notice,
  roleNames,
  useEdits,
} from '../kit';
import { asSession } from './device';
import { ProviderButton } from './provider';
import { Entrance, SignedInOnly, useVisitor } from './sign-in';
import { SignInPage } from './sign-in-page';
import { t } from './text';
import { StartPage } from './workspaces';

/** A link's code is in its fragment, so it reaches no log; and only a click spends it, so a preview cannot use it up. */
const code = location.hash.slice(1);

function enter(signedIn: SignedIn): void {
  keepSession(signedIn);
  location.replace(signedIn.workspace_id ? `/?workspace=${signedIn.workspace_id}` : '/');
}

export function SignInLinkPage() {
  const [password, setPassword] = useState<string>();
  const { data: methods } = useQuery(read('getSignInMethods', {}));
  const redeem = useMutation({
    mutationFn: () => api.redeemSignInLink({ code, password, ...asSession }),
    onSuccess: enter,
  });
  if (!code) return <StartPage />;
  return (
    <Entrance title={t.signInTitle} hint={t.linkHint}>
      <Form action={redeem} onSubmit={redeem.mutate}>
        {password !== undefined && (
          <Field label={t.newPassword} name="password" hint={t.replacesTokens}>
            <Input
              type="password"
              required
              autoFocus
              autoComplete="new-password"
              value={password}
              onChange={setPassword}
            />
          </Field>
        )}
        <FormError />
        <Button type="submit" variant="primary" autoFocus busy={redeem.isPending || redeem.isSuccess}>
          {t.signIn}
        </Button>
        {password === undefined && methods?.password && (
          <Button variant="ghost" onClick={() => setPassword('')}>
            {t.lostPassword}
          </Button>
        )}
      </Form>
    </Entrance>
  );
}

export function JoinPage() {
  const { data: invitation, error } = useQuery(read('previewInvitation', { code }));
  const methodsQuery = useQuery(read('getSignInMethods', {}));
  const methods = methodsQuery.data;
  const { user } = useVisitor();
  const [signsIn, setSignsIn] = useState(false);
  const { values, bind } = useEdits({ name: '', password: '' });
  const accept = useMutation({
    mutationFn: () => api.acceptInvitation({ code, ...(invitation?.has_account ? {} : values), ...asSession }),
    onSuccess: enter,
  });
  if (error) {
    return (
      <Entrance title={t.invitation}>
        <Notice tone="danger">{code ? messageOf(error) : t.incomplete}</Notice>
      </Entrance>
    );
  }
  if (!methods && methodsQuery.error)
    return (
      <Entrance title={t.invitation}>
        <Awaiting query={methodsQuery} />
      </Entrance>
    );
  if (!invitation || !methods || user === undefined) return null;
  const { workspace_name, email, role, has_account } = invitation;
  if (signsIn || (has_account && user?.email !== email)) return <SignInPage invited={email} />;
  const heading = { title: t.join(workspace_name), hint: t.invitedAs(email, roleNames[role]) };
  // A first sign-in through the provider accepts the invitation, so there is no coming back here.
  const provider = !has_account && methods.provider && <ProviderButton provider={methods.provider} returnTo="/" />;
  if (provider && !methods.password) return <Entrance {...heading}>{provider}</Entrance>;
  return (
    <Entrance {...heading}>
      {provider}
      {provider && <hr />}
      <Form action={accept} onSubmit={accept.mutate}>
        {!has_account && (
          <>
            <input hidden readOnly autoComplete="username" value={email} />
            <Field label={t.yourName} name="name">
              <Input required autoFocus autoComplete="name" {...bind('name')} />
            </Field>
            <Field label={t.password} name="password" hint={t.passwordRule}>
              <Input type="password" required autoComplete="new-password" {...bind('password')} />
            </Field>
          </>
        )}
        <FormError />
        <Button type="submit" variant="primary" busy={accept.isPending || accept.isSuccess}>
          {t.accept}
        </Button>
        {!has_account && (
          <Button variant="ghost" onClick={() => setSignsIn(true)}>
            {t.haveAccount}
          </Button>
        )}
      </Form>
      <details className="text-xs text-muted">
        <summary className="mb-1">{t.fromTerminal}</summary>
        <Copyable
          text={`retinue join '${inviteLink(location.origin, encodeURIComponent(code).replaceAll("'", ''))}'`}
        />
      </details>
    </Entrance>
  );
}

function Approval() {
  const { email } = useMe();
  const approve = useMutation({ mutationFn: () => api.approveSignIn({ challenge: code }) });
  return (
    <Entrance title={t.approveTitle} hint={t.approveHint(email)}>
      {approve.isSuccess ? (
        <Notice tone="success">{t.approved}</Notice>
      ) : (
        <Form action={approve} onSubmit={approve.mutate}>
          <p className="text-center font-mono text-2xl font-semibold tracking-widest">{confirmationCode(code)}</p>
          <Notice tone="warning">{code ? t.approveWarning : t.incomplete}</Notice>
          <FormError />
          <Button type="submit" variant="primary" disabled={!code} busy={approve.isPending}>
            {t.approve}
          </Button>
        </Form>
      )}
    </Entrance>
  );
}

export function ApprovalPage() {
  return (
    <SignedInOnly>
      <Approval />
    </SignedInOnly>
  );
}
