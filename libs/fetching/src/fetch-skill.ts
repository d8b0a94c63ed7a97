import { unescape } from 'node:querystring';
import { readSkillUpload, SKILL_LIMITS, type SkillBundle } from '@retinue/formats';
import { badToken, bodyOf } from './answers.js';
import { readClawhubSkill } from './clawhub.js';
import { GithubRepository, type GithubHosts } from './github.js';
import { withGuardedFetch, type GuardedGet, type GuardOptions } from './guarded-fetch.js';
import { readSiteSkill } from './site-index.js';
import { skillSourceOf, type SkillSource } from './skill-source.js';
import { readListedSkill } from './skills-sh.js';

export interface SkillHosts extends GithubHosts {
  clawhub: string;
  /** This and a host's name make the base URL of a site that publishes skills. */
  sitePrefix: string;
}

export interface FetchSkillOptions extends GuardOptions {
  /** Base URLs without a final slash, in place of the public services'. */
  hosts?: Partial<SkillHosts>;
  /** It is used only for the repository that the URL itself names, so that no listing can choose what it reads. */
  githubToken?: string;
}

const PUBLIC_HOSTS: SkillHosts = {
  githubApi: 'https://api.github.com',
  githubRaw: 'https://raw.githubusercontent.com',
  clawhub: 'https://clawhub.ai',
  sitePrefix: 'https://',
};

async function readSource(
  source: SkillSource,
  get: GuardedGet,
  hosts: SkillHosts,
  token?: string,
): Promise<SkillBundle> {
  switch (source.kind) {
    case 'github': {
      const repository = new GithubRepository(get, hosts, source, token);
      const { commit, folder } = await repository.locate(source.place);
      return repository.readSkill(commit, folder);
    }
    case 'github-file': {
      const path = source.place.join('/');
      return readSkillUpload(await new GithubRepository(get, hosts, source, token).download(path), path, 'url');
    }
    case 'skills.sh':
      return readListedSkill(new GithubRepository(get, hosts, source, token), source.slug);
    case 'clawhub':
      return readClawhubSkill(source, get, hosts);
    case 'site':
      return readSiteSkill(get, hosts.sitePrefix + source.host, source.slug);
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
  const { githubToken, hosts } = options;
  if (githubToken && !('repo' in source))
    throw badToken('is only for the URL of a repository, folder or file on GitHub');
  return withGuardedFetch(options, 'url', (get) => readSource(source, get, { ...PUBLIC_HOSTS, ...hosts }, githubToken));
}
