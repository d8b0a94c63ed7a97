/** Git cannot hold both a branch `agent` and a branch `agent/coder`, so a conversation's branch has a second spelling, with hyphens. */
import type { Listing } from './listing.js';

const HEADS = 'refs/heads/';

const withHyphens = (branch: string): string => branch.replaceAll('/', '-');

export const isSpellingOf = (branch: string, ref = ''): boolean =>
  ref.startsWith(HEADS) && withHyphens(ref.slice(HEADS.length)) === withHyphens(branch);

export const isAgentsBranch = (ref: string): boolean => /^refs\/heads\/agent(\/|-.+[-/][0-9a-f]{8}$)/.test(ref);

export const branchesIn = ({ refs }: Listing): string[] =>
  [...refs.keys()].filter((ref) => ref.startsWith(HEADS)).map((ref) => ref.slice(HEADS.length));

export const clashes = (one: string, other: string): boolean =>
  one.startsWith(`${other}/`) || other.startsWith(`${one}/`);

/** The spelling that the remote has already, or else the one that it can take. */
export function spellingFor(branch: string, listing: Listing): string {
  const branches = branchesIn(listing);
  if (branches.includes(branch)) return branch;
  const pushed = branches.find((other) => withHyphens(other) === withHyphens(branch));
  return pushed ?? (branches.some((other) => clashes(branch, other)) ? withHyphens(branch) : branch);
}
