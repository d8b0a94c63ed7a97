import { unescape } from 'node:querystring';
import { readSkillUpload, SKILL_LIMITS, type SkillBundle } from '@retinue/formats';
import { badUrl, bodyOf, jsonOf, unexpectedAnswer } from './answers.js';
import { GithubRepository, type GithubHosts } from './github.js';
import { withGuardedFetch, type GuardedGet, type GuardOptions } from './guarded-fetch.js';
import { repositoryOf, skillSourceOf, type SkillSource } from './skill-source.js';
import { readListedSkill } from './skills-sh.js';

export interface SkillHosts extends GithubHosts {
  clawhub: string;
}

export interface FetchSkillOptions extends GuardOptions {
  /** Base URLs without a final slash, in place of the public services'. */
  hosts?: Partial<SkillHosts>;
}

const PUBLIC_HOSTS: SkillHosts = {
  githubApi: 'https://api.github.com',
  githubRaw: 'https://raw.githubusercontent.com',
  clawhub: 'https://clawhub.ai',
};

async function readClawhubSkill(
  { slug, owner, version }: SkillSource & { kind: 'clawhub' },
  get: GuardedGet,
  hosts: SkillHosts,
): Promise<SkillBundle> {
  const query = new URLSearchParams({ slug, ...(owner && { ownerHandle: owner }), ...(version && { version }) });
  const answer = await get(`${hosts.clawhub}/api/v1/download?${query.toString()}`, {
    maxBytes: SKILL_LIMITS.totalBytes,
  });
  if (answer.status === 409)
    throw badUrl('names a skill that several ClawHub owners have: give the URL with the owner');
  if (!answer.headers.get('content-type')?.includes('json'))
    return readSkillUpload(bodyOf(answer, 'ClawHub'), `${slug}.zip`, 'url');

  // For a skill that lives on GitHub, ClawHub answers with where it is.
  const { repo, commit, path } = jsonOf(answer, 'ClawHub');
  if (typeof repo !== 'string' || typeof commit !== 'string' || typeof path !== 'string' || !/^[0-9a-f]+$/.test(commit))
    throw unexpectedAnswer('ClawHub');
  const folder = path.split('/').filter((name) => !['', '.', '..'].includes(name));
  return new GithubRepository(get, hosts, repositoryOf(...repo.split('/'))).readSkill(commit, folder.join('/'));
}

async function readSource(source: SkillSource, get: GuardedGet, hosts: SkillHosts): Promise<SkillBundle> {
  switch (source.kind) {
    case 'github': {
      const repository = new GithubRepository(get, hosts, source);
      const { commit, folder } = await repository.locate(source.place);
      return repository.readSkill(commit, folder);
    }
    case 'github-file': {
      const path = source.place.join('/');
      return readSkillUpload(await new GithubRepository(get, hosts, source).download(path), path, 'url');
    }
    case 'skills.sh':
      return readListedSkill(new GithubRepository(get, hosts, source), source.slug);
    case 'clawhub':
      return readClawhubSkill(source, get, hosts);
    case 'direct': {
      const answer = await get(source.url, { maxBytes: SKILL_LIMITS.totalBytes });
      // A short link names nothing, and a signed download link often does not either.
      const { pathname } = /\.\w+$/.test(source.url.pathname) ? source.url : answer.url;
      return readSkillUpload(bodyOf(answer, 'its server'), unescape(pathname), 'url');
    }
  }
}

/** Fetches a skill from GitHub, skills.sh or ClawHub, or from the URL of an archive or a SKILL.md. */
export async function fetchSkill(url: string, options: FetchSkillOptions): Promise<SkillBundle> {
  const source = skillSourceOf(url);
  return withGuardedFetch(options, 'url', (get) => readSource(source, get, { ...PUBLIC_HOSTS, ...options.hosts }));
}
