import { useMutation } from '@tanstack/react-query';
import { useEffect } from 'react';
import { api, keepSession } from '../api';
import { Button, catalogue, Form, FormError, messageOf, Notice } from '../kit';
import { asSession } from './device';
import { Entrance } from './sign-in';
import { t } from './text';

const words = catalogue({
  continueWith: [(provider: string) => `Continue with ${provider}`, (provider: string) => `使用 ${provider} 继续`],
  signingIn: ['Signing you in…', '正在登录…'],
  notStartedHere: [
    'This sign-in was not started in this tab, or was started at another address of this server.',
    '此次登录不是在本标签页发起的，或是在此服务器的其他地址发起的。',
  ],
  startAgain: ['Start again', '重新开始'],
});

/** Kept for this tab and origin alone. Where to go afterwards is never read from a link, so none can lead elsewhere. */
const PENDING_KEY = 'provider-sign-in';

interface Pending {
  verifier: string;
  returnTo: string;
}

export function ProviderButton({ provider, returnTo = location.href }: { provider: string; returnTo?: string }) {
  const start = useMutation({
    mutationFn: async () => {
      const { url, verifier } = await api.startProviderSignIn();
      sessionStorage.setItem(PENDING_KEY, JSON.stringify({ verifier, returnTo } satisfies Pending));
      location.assign(url);
    },
  });
  return (
    <Form action={start} onSubmit={start.mutate}>
      <FormError />
      <Button type="submit" variant="primary" busy={start.isPending}>
        {words.continueWith(provider)}
      </Button>
    </Form>
  );
}

const pending = JSON.parse(sessionStorage.getItem(PENDING_KEY) ?? 'null') as Pending | null;

export function ProviderCallbackPage() {
  const { mutate: finish, error } = useMutation({
    mutationFn: async () => {
      if (!pending) throw new Error(words.notStartedHere);
      keepSession(await api.finishProviderSignIn({ verifier: pending.verifier, query: location.search, ...asSession }));
      sessionStorage.removeItem(PENDING_KEY);
      location.replace(pending.returnTo);
    },
  });
  useEffect(() => finish(), [finish]);
  return (
    <Entrance title={t.signInTitle}>
      {error ? (
        <>
          <Notice tone="danger">{messageOf(error)}</Notice>
          <Button onClick={() => location.replace(pending?.returnTo ?? '/')}>{words.startAgain}</Button>
        </>
      ) : (
        <output className="text-center text-muted">{words.signingIn}</output>
      )}
    </Entrance>
  );
}
