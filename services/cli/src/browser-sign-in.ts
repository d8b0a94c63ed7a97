import { spawn } from 'node:child_process';
import { createHash, randomBytes } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { hasCode } from '@retinue/client';
import { approvalLink, confirmationCode } from '@retinue/contracts/addresses';
import { device } from './device.js';
import { notice } from './output.js';
import type { Session } from './session.js';

const PATIENCE_MS = 10 * 60_000;
const ASK_EVERY_MS = 500;

export function openInBrowser(link: string): void {
  const program = process.env.BROWSER || (process.platform === 'darwin' ? 'open' : 'xdg-open');
  // The link is printed as well, for a machine that has no browser.
  spawn(program, [link], { stdio: 'ignore', detached: true })
    .on('error', () => undefined)
    .unref();
}

/** Returns a personal token. The browser sends nothing to this machine, so it may be on another. */
export async function approvedInBrowser(session: Session, appUrl: string): Promise<string> {
  const code = randomBytes(32).toString('base64url');
  const challenge = createHash('sha256').update(code).digest('hex');
  const api = session.clientWith(undefined);
  const redeem = () =>
    api.redeemSignInLink({ code, device: device() }).catch((error: unknown) => {
      if (!hasCode(error, 'link_invalid')) throw error;
    });

  // A server that cannot be reached is reported before anyone is sent to it.
  await redeem();
  const link = approvalLink(appUrl, challenge);
  notice(`To sign in, open this link and check that it shows ${confirmationCode(challenge)}:\n\n  ${link}\n`);
  if (process.stderr.isTTY) openInBrowser(link);
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await delay(ASK_EVERY_MS)) {
    const signedIn = await redeem();
    if (signedIn) return signedIn.token;
  }
  throw new Error('The sign-in was not approved within ten minutes. Without a browser, give --email or --token.');
}
