import { readFileSync } from 'node:fs';
import { ownPort, run, Stack, until, WebhookReceiver } from '@retinue/testing';
import { ConsoleBrowser } from '@retinue/testing/browser';
import { Webhook } from 'standardwebhooks';
import { Agent, request } from 'undici';
import { newEmail, PASSWORD } from '../permissions/world.js';
import { TlsProxy } from './tls-proxy.js';

let stack, api, proxy, receiver, publicUrl, hookPort;

beforeAll(async () => {
  [proxy, receiver] = await Promise.all([TlsProxy.create(), WebhookReceiver.start()]);
  const port = await ownPort();
  hookPort = await ownPort();
  publicUrl = `https://localhost:${port}`;
  stack = await Stack.start({
    env: {
      RETINUE_PUBLIC_URL: publicUrl,
      RETINUE_TRUSTED_PROXIES: '127.0.0.1',
      RETINUE_FETCH_ALLOWED_NETWORKS: '127.0.0.1',
      NODE_EXTRA_CA_CERTS: proxy.certificate,
    },
  });
  ({ api } = stack.owner);
  await proxy.start({ [port]: stack.url, [hookPort]: receiver.url });
});
afterAll(() => Promise.all([stack?.stop(), proxy?.stop(), receiver?.stop()]));

describe('Retinue behind nginx', () => {
  it('takes a browser from an invitation to a secure session that is live, and signs it out', async () => {
    const browser = await ConsoleBrowser.start(stack);
    try {
      const { invite_url } = await api.inviteMember({ email: newEmail() });
      expect(new URL(invite_url).origin).toBe(publicUrl);
      const page = await browser.open(undefined, invite_url, { ignoreHTTPSErrors: true });
      await page.getByLabel('Your name').fill('Newcomer');
      await page.getByLabel('Password').fill(PASSWORD);
      await page.getByRole('button', { name: 'Accept invitation' }).click();
      await page.getByTitle('Account').waitFor();
      expect(await page.context().cookies()).toMatchObject([{ secure: true, httpOnly: true, sameSite: 'Strict' }]);

      await api.createIssue({ title: 'Read with the page' });
      await page.goto(`${publicUrl}/w/main/issues`);
      await page.getByText('Read with the page').waitFor();
      await api.createIssue({ title: 'Heard through the stream' });
      await page.getByText('Heard through the stream').waitFor();

      await page.getByTitle('Account').click();
      await page.getByRole('menuitem', { name: 'Sign out' }).click();
      await page.getByLabel('Password').waitFor();
      expect([await page.context().cookies(), browser.faults]).toEqual([[], []]);
    } finally {
      await browser.stop();
    }
  });

  it('carries the CLI and a daemon, once they trust its certificate', async () => {
    const distrustful = stack.addMachine({ env: { RETINUE_SERVER_URL: publicUrl } });
    expect(await distrustful.cli(['auth', 'status'])).toMatchObject({
      stderr: expect.stringMatching(/certificate|CERT/),
    });

    const machine = await stack.startDaemon({
      env: { RETINUE_SERVER_URL: publicUrl, NODE_EXTRA_CA_CERTS: proxy.certificate },
    });
    expect(await run(api, await stack.addAgent(machine), { say: 'Over TLS.' })).toMatchObject({ text: 'Over TLS.' });
  });

  it("counts wrong passwords by the caller's own address, whatever it claims to be", async () => {
    const { email, api: own } = await stack.addPerson();
    await own.setPassword({ password: PASSWORD });
    const statusFrom = async (localAddress, password, claimed) => {
      const dispatcher = new Agent({ localAddress, connect: { ca: readFileSync(proxy.certificate) } });
      const { statusCode } = await request(`${publicUrl}/api/v1/sign-in/password`, {
        dispatcher,
        method: 'POST',
        headers: { 'content-type': 'application/json', 'x-forwarded-for': claimed },
        body: JSON.stringify({ email, password }),
      });
      await dispatcher.destroy();
      return statusCode;
    };
    await Promise.all(Array.from({ length: 10 }, (_, index) => statusFrom('127.0.0.2', 'wrong', `127.0.1.${index}`)));

    expect(await statusFrom('127.0.0.2', PASSWORD, '127.0.0.3')).toBe(429);
    expect(await statusFrom('127.0.0.3', PASSWORD, '127.0.0.2')).toBe(200);
  });
});

describe('a webhook whose receiver is behind nginx', () => {
  it('arrives with a signature that verifies', async () => {
    const { secret } = await api.createWebhook({
      url: `https://localhost:${hookPort}/hook`,
      events: ['skill.created'],
    });
    const skill = await api.createSkill({ name: 'signed', content: 'Review.' });
    const [{ body, headers }] = await receiver.untilReceived(1);
    expect(headers['x-forwarded-proto']).toBe('https');
    expect(new Webhook(secret).verify(body, headers)).toMatchObject({ data: { skill_id: skill.id } });
  });

  it('is not sent if the certificate is for another name, and says so', async () => {
    const { id: webhook_id } = await api.createWebhook({
      url: `https://127.0.0.1:${hookPort}/hook`,
      events: ['issue.deleted'],
    });
    const heard = receiver.received.length;
    await api.deleteIssue({ issue_id: (await api.createIssue({ title: 'Doomed' })).id });
    const attempt = await until('an attempt', async () => {
      const [delivery] = (await api.listWebhookDeliveries({ webhook_id })).items;
      return delivery?.attempts[0];
    });
    expect(attempt.error).toMatch(/certificate|CERT/);
    expect(receiver.received).toHaveLength(heard);
  });
});
