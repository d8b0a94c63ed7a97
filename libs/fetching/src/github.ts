import { posix } from 'node:path';
import { isRecord } from '@retinue/contracts';
import { fromMode, readSkillEntries, SKILL_LIMITS, type SkillBundle, type SkillEntry } from '@retinue/formats';
import { badToken, badUrl, bodyOf, isLimited, jsonOf, unexpectedAnswer } from './answers.js';
import type { Fetched, GuardedGet } from './guarded-fetch.js';
import type { Repository } from './skill-source.js';

const HOST = 'GitHub';
/** GitHub cuts a listing off at 7 MB, by a measure of its own. */
const MAX_LISTING_BYTES = 32 * 1024 * 1024;
const MAX_REF_SEGMENTS = 6;
const COMMIT = /^[0-9a-f]{40}$/;
const LFS_POINTER = /^version https:\/\/git-lfs\.github\.com\/spec\/v1\noid sha256:/;

export interface GithubHosts {
  githubApi: string;
  githubRaw: string;
}

const encodePath = (path: string): string => path.split('/').map(encodeURIComponent).join('/');

/** Lists a repository through the API and downloads only the skill's files, so its size does not matter. */
export class GithubRepository {
  private readonly api: string;
  private readonly raw: string;

  constructor(
    private readonly get: GuardedGet,
    hosts: GithubHosts,
    private readonly repository: Repository,
    private readonly token?: string,
  ) {
    this.api = `${hosts.githubApi}/repos/${repository.owner}/${repository.repo}`;
    this.raw = `${hosts.githubRaw}/${repository.owner}/${repository.repo}`;
  }

  /** Splits a ref from the folder after it, and pins it, so that a push cannot mix two versions of a skill. */
  async locate(place: string[]): Promise<{ commit: string; folder: string }> {
    const segments = place.length > 0 ? place : ['HEAD'];
    const shortest = segments[0] === 'refs' && /^(?:heads|tags)$/.test(segments[1] ?? '') ? 3 : 1;
    for (let length = shortest; length <= Math.min(segments.length, MAX_REF_SEGMENTS); length++) {
      const ref = segments.slice(shortest === 3 ? 1 : 0, length).join('/');
      const answer = await this.ask(`${this.api}/commits/${encodePath(ref)}`, {
        maxBytes: 1024,
        accept: 'application/vnd.github.sha',
      });
      // 422 is an unknown ref; an unknown repository is 404.
      if (answer.status === 422) continue;
      const commit = this.bodyOf(answer).toString().trim();
      if (!COMMIT.test(commit)) throw unexpectedAnswer(HOST);
      return { commit, folder: segments.slice(length).join('/') };
    }
    throw badUrl('names no branch, tag or commit of that repository');
  }

  /** Everything under a folder, by paths from it; nothing if there is too much for GitHub to list. */
  async list(commit: string, folder: string): Promise<SkillEntry[] | undefined> {
    const treeName = folder ? `${commit}:${encodePath(folder)}` : commit;
    const answer = await this.ask(`${this.api}/git/trees/${treeName}?recursive=1`, {
      maxBytes: MAX_LISTING_BYTES,
      accept: 'application/vnd.github+json',
    });
    if (answer.status === 404 || answer.status === 422) throw badUrl('names no folder of that repository');
    const { tree, truncated } = jsonOf(answer, HOST);
    if (truncated) return undefined;
    if (!Array.isArray(tree) || !tree.every(isRecord)) throw unexpectedAnswer(HOST);
    return tree
      .filter(({ type }) => type !== 'tree')
      .map(({ path, mode, size = 0 }) => {
        if (typeof path !== 'string' || typeof mode !== 'string' || typeof size !== 'number')
          throw unexpectedAnswer(HOST);
        const read = () => this.download(posix.join(commit, folder, path), size);
        return { path, size, ...fromMode(Number.parseInt(mode, 8)), read };
      });
  }

  async download(refAndPath: string, maxBytes: number = SKILL_LIMITS.totalBytes): Promise<Buffer> {
    const content = this.bodyOf(await this.ask(`${this.raw}/${encodePath(refAndPath)}`, { maxBytes }));
    if (LFS_POINTER.test(content.toString('latin1', 0, 100)))
      throw badUrl(`has ${JSON.stringify(posix.basename(refAndPath))} in Git LFS: upload the skill from a clone`);
    return content;
  }

  async readSkill(commit: string, folder: string): Promise<SkillBundle> {
    const entries = await this.list(commit, folder);
    if (!entries) throw badUrl("holds too many files to search: give the URL of the skill's own folder");
    return readSkillEntries(entries, posix.basename(folder) || this.repository.repo, 'url');
  }

  private ask(url: string, options: { maxBytes: number; accept?: string }): Promise<Fetched> {
    return this.get(url, { ...options, token: this.token });
  }

  /** GitHub answers for a private repository as it does for one that does not exist. */
  private bodyOf(answer: Fetched): Buffer {
    const { status } = answer;
    if (!this.token && status === 404)
      throw badUrl('was not found by GitHub. A private repository needs a GitHub token');
    if (!this.token || isLimited(answer)) return bodyOf(answer, HOST);
    if (status === 401) throw badToken('was refused by GitHub. It may have expired');
    if (status === 403)
      throw badToken("may not read that repository's contents, or is not authorised for its organisation");
    if (status === 404) throw badUrl('was not found by GitHub, or the token may not read it');
    return bodyOf(answer, HOST);
  }
}
