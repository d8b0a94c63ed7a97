import { readSkillUpload, SKILL_LIMITS, type SkillBundle } from '@retinue/formats';
import { badUrl, bodyOf, isLimited, jsonOf, unexpectedAnswer } from './answers.js';
import { GithubRepository, type GithubHosts } from './github.js';
import type { Fetched, GuardedGet } from './guarded-fetch.js';
import { repositoryOf, type SkillSource } from './skill-source.js';

const BLOCKS: Record<number, string> = {
  403: 'is blocked by ClawHub, which has flagged it as malicious or hidden it',
  410: 'has been removed from ClawHub',
  423: "awaits ClawHub's security scan, so try again in a few minutes",
};

/** ClawHub gives its reason as one line of text. Anything else, such as a firewall's page, is not shown. */
function assertNotBlocked(answer: Fetched): void {
  const block = BLOCKS[answer.status];
  if (!block || isLimited(answer)) return;
  const reason = answer.body.toString().trim();
  throw badUrl(/^[^<{\p{C}]{1,300}$/u.test(reason) ? `${block}. ClawHub says: "${reason}"` : block);
}

export async function readClawhubSkill(
  { slug, owner, version }: SkillSource & { kind: 'clawhub' },
  get: GuardedGet,
  hosts: GithubHosts & { clawhub: string },
): Promise<SkillBundle> {
  const query = new URLSearchParams({ slug, ...(owner && { ownerHandle: owner }), ...(version && { version }) });
  const answer = await get(`${hosts.clawhub}/api/v1/download?${query.toString()}`, {
    maxBytes: SKILL_LIMITS.totalBytes,
    readsRefusal: true,
  });
  if (answer.status === 409)
    throw badUrl('names a skill that several ClawHub owners have: give the URL with the owner');
  assertNotBlocked(answer);
  if (!answer.headers.get('content-type')?.includes('json'))
    return readSkillUpload(bodyOf(answer, 'ClawHub'), `${slug}.zip`, 'url');

  // For a skill that lives on GitHub, ClawHub answers with where it is.
  const { repo, commit, path } = jsonOf(answer, 'ClawHub');
  if (typeof repo !== 'string' || typeof commit !== 'string' || typeof path !== 'string' || !/^[0-9a-f]+$/.test(commit))
    throw unexpectedAnswer('ClawHub');
  const folder = path.split('/').filter((name) => !['', '.', '..'].includes(name));
  return new GithubRepository(get, hosts, repositoryOf(...repo.split('/'))).readSkill(commit, folder.join('/'));
}
