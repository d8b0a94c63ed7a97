/** A site publishes skills through an index under `/.well-known/`, by version 0.2 or 0.1 of Agent Skills discovery. */
import { createHash } from 'node:crypto';
import { isRecord } from '@retinue/contracts';
import { readSkillEntries, readSkillUpload, SKILL_LIMITS, type SkillBundle, type SkillEntry } from '@retinue/formats';
import pMap from 'p-map';
import { badUrl, bodyOf, jsonOf, unexpectedAnswer } from './answers.js';
import { readHttpUrl, type GuardedGet } from './guarded-fetch.js';

const HOST = 'its site';
const INDEX_FOLDERS = ['agent-skills', 'skills'];
const MAX_INDEX_BYTES = 8 * 1024 * 1024;
const CONCURRENT_READS = 4;

/** In version 0.2 a skill is one download, a SKILL.md or an archive, which the index vouches for with a digest. */
async function readArtifact(get: GuardedGet, url: URL, digest: unknown, slug: string): Promise<SkillBundle> {
  const content = bodyOf(await get(url, { maxBytes: SKILL_LIMITS.totalBytes }), HOST);
  if (digest !== `sha256:${createHash('sha256').update(content).digest('hex')}`)
    throw badUrl("leads to a download that does not match the digest in its site's index");
  return readSkillUpload(content, `${slug}/SKILL.md`, 'url');
}

/** In version 0.1 the index lists a skill's files without their sizes, so the limit is kept as they arrive. */
async function readFiles(get: GuardedGet, folder: URL, paths: string[], slug: string): Promise<SkillBundle> {
  if (paths.length > SKILL_LIMITS.files + 1) throw badUrl(`must have at most ${SKILL_LIMITS.files} files`);
  let total = 0;
  const download = async (path: string): Promise<SkillEntry> => {
    const url = folder.href + path.split('/').map(encodeURIComponent).join('/');
    const content = bodyOf(await get(url, { maxBytes: SKILL_LIMITS.fileBytes }), HOST);
    total += content.length;
    if (total > SKILL_LIMITS.totalBytes)
      throw badUrl(`must be at most ${SKILL_LIMITS.totalBytes / 2 ** 20} MiB in all`);
    return { path, kind: 'file', size: content.length, executable: false, read: () => Promise.resolve(content) };
  };
  return readSkillEntries(await pMap(paths, download, { concurrency: CONCURRENT_READS }), slug, 'url');
}

export async function readSiteSkill(get: GuardedGet, site: string, slug: string): Promise<SkillBundle> {
  for (const folder of INDEX_FOLDERS) {
    const answer = await get(`${site}/.well-known/${folder}/index.json`, { maxBytes: MAX_INDEX_BYTES });
    // A site with no such index may refuse the request, or answer with its home page.
    if ([403, 404].includes(answer.status) || answer.headers.get('content-type')?.includes('html')) continue;
    const { skills } = jsonOf(answer, HOST);
    if (!Array.isArray(skills)) throw unexpectedAnswer(HOST);
    const entry = skills.filter(isRecord).find(({ name }) => name === slug);
    if (!entry) continue;
    const { url, digest, files } = entry;
    if (typeof url === 'string') return readArtifact(get, readHttpUrl(url, 'url', answer.url), digest, slug);
    if (!Array.isArray(files) || !files.every((path) => typeof path === 'string')) throw unexpectedAnswer(HOST);
    return readFiles(get, new URL(`${encodeURIComponent(slug)}/`, answer.url), files, slug);
  }
  throw badUrl("names a skill that is not in its site's index: give the URL of its SKILL.md or archive");
}
