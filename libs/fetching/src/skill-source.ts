import { unescape } from 'node:querystring';
import { badUrl } from './answers.js';
import { readHttpUrl } from './guarded-fetch.js';

export interface Repository {
  owner: string;
  repo: string;
}

export type SkillSource =
  /** `place` is a ref and then a folder. A URL does not show where one ends, as a ref may hold slashes. */
  | ({ kind: 'github'; place: string[] } & Repository)
  | ({ kind: 'github-file'; place: string[] } & Repository)
  | ({ kind: 'skills.sh'; slug: string } & Repository)
  | { kind: 'clawhub'; slug: string; owner?: string; version?: string }
  | { kind: 'site'; host: string; slug: string }
  | { kind: 'direct'; url: URL };

const REPOSITORY_PART = /^(?!\.\.?$)[\w.-]+$/;
const HOST_NAME = /^[\w-]+(?:\.[\w-]+)+$/;

export function repositoryOf(owner = '', name = ''): Repository {
  const repo = name.replace(/\.git$/, '');
  if (!REPOSITORY_PART.test(owner) || !REPOSITORY_PART.test(repo)) throw badUrl('must name an owner and a repository');
  return { owner, repo };
}

/** A SKILL.md stands for its folder. Any other file is taken to be an archive or a skill by itself. */
const fileSource = (repository: Repository, place: string[]): SkillSource =>
  /^skill\.md$/i.test(place.at(-1) ?? '')
    ? { kind: 'github', ...repository, place: place.slice(0, -1) }
    : { kind: 'github-file', ...repository, place };

function githubSource(url: URL, [owner, repo, view, ...place]: string[]): SkillSource {
  const repository = repositoryOf(owner, repo);
  if (view === undefined) return { kind: 'github', ...repository, place: [] };
  if (view === 'archive' || (view === 'releases' && place.includes('download')) || view === 'files')
    return { kind: 'direct', url };
  if (view === 'blob' || view === 'raw' || (view === 'tree' && /^skill\.md$/i.test(place.at(-1) ?? '')))
    return fileSource(repository, place);
  if (view === 'tree') return { kind: 'github', ...repository, place };
  throw badUrl('must be a GitHub repository, or a folder or file in one');
}

/** skills.sh lists skills from GitHub by owner and repository, and those that a site publishes itself under `site`. */
function skillsShSource([owner, repo = '', slug]: string[]): SkillSource {
  if (owner !== 'site') {
    const repository = repositoryOf(owner, repo);
    return slug ? { kind: 'skills.sh', ...repository, slug } : { kind: 'github', ...repository, place: [] };
  }
  if (!HOST_NAME.test(repo) || !slug) throw badUrl("must be one skill's page on skills.sh");
  return { kind: 'site', host: repo, slug };
}

function clawhubSource(url: URL, segments: string[]): SkillSource {
  // ClawHub has a page for each skill on skills.sh, and does not hold its files.
  if (segments[0] === 'skills-sh') return skillsShSource(segments.slice(1));
  const parts = segments.at(-2) === 'skills' ? segments.toSpliced(-2, 1) : segments;
  const slug = parts.at(-1);
  if (!slug || parts.length > 2) throw badUrl("must be a skill's page on ClawHub");
  return {
    kind: 'clawhub',
    slug,
    owner: parts.at(-2)?.replace(/^@/, ''),
    version: url.searchParams.get('version') ?? undefined,
  };
}

export function skillSourceOf(text: string): SkillSource {
  const typed = text.trim();
  const lacksScheme = /^[\w-]+(?:\.[\w-]+)+\//.test(typed);
  const url = readHttpUrl(lacksScheme ? `https://${typed}` : typed, 'url');
  const segments = unescape(url.pathname).split('/').filter(Boolean);
  if (segments.includes('..')) throw badUrl('must not have ".." in its path');
  const [owner, repo, ...rest] = segments;
  switch (url.host.replace(/^www\./, '')) {
    case 'github.com':
      return owner === 'user-attachments' ? { kind: 'direct', url } : githubSource(url, segments);
    case 'raw.githubusercontent.com':
      // A private repository's raw link carries a token that is good for that file alone.
      return url.searchParams.has('token') ? { kind: 'direct', url } : fileSource(repositoryOf(owner, repo), rest);
    case 'skills.sh':
      return skillsShSource(segments);
    case 'clawhub.ai':
    case 'clawhub.com':
      return owner === 'api' ? { kind: 'direct', url } : clawhubSource(url, segments);
    default:
      return { kind: 'direct', url };
  }
}
