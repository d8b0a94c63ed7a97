/**
 * A tool refreshes an expired token as its turn begins, and its own lock does not reach into other sandboxes. So of the
 * turns that begin with the same such token, one goes first, and the others wait for the token that it brings.
 */
import { until } from '@retinue/flow';
import type { LentSignIn } from './lent-sign-in.js';

/** Tools refresh a token about this long before it expires. */
const EARLY_MS = 5 * 60_000;
const PATIENCE_MS = 15_000;

interface Lead {
  signIn: LentSignIn;
  isOver: boolean;
  hasFollowers: boolean;
}

/** By the version of the token. One that was waited for in vain stays here, so that nobody waits for it again. */
const leads = new Map<string, Lead>();

export async function awaitRefreshTurn(signIn: LentSignIn): Promise<void> {
  signIn.sync();
  const versions = signIn.expiring(EARLY_MS);
  const followed = versions.filter((version) => leads.get(version)?.isOver === false);
  for (const version of versions)
    if (!leads.has(version)) leads.set(version, { signIn, isOver: false, hasFollowers: false });
  await Promise.all(
    followed.map(async (version) => {
      const lead = leads.get(version)!;
      lead.hasFollowers = true;
      const isDone = (): boolean => lead.isOver || !signIn.expiring(EARLY_MS).includes(version);
      // The first run may have no use for this token.
      await until('a refresh', isDone, PATIENCE_MS).catch(() => (lead.isOver = true));
    }),
  );
}

export function endRefreshTurn(signIn: LentSignIn): void {
  for (const [version, lead] of leads) {
    if (lead.signIn !== signIn) continue;
    lead.isOver = true;
    if (!lead.hasFollowers) leads.delete(version);
  }
}
