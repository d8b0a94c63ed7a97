import { constants, existsSync } from 'node:fs';
import { cp, mkdir, readdir, readFile, rename, rm, stat, utimes, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { createClient, nodeTransport } from '@retinue/client';
import type { Dispatch, SkillVersion } from '@retinue/contracts';
import { privateDirectory } from '@retinue/home';
import { handOver } from '../machine/tool-user.js';
import type { DaemonSettings } from '../settings.js';
import type { RunDirectory } from './run-directory.js';

const UNUSED_FOR_MS = 14 * 24 * 3_600_000;

type Heading = Pick<SkillVersion, 'name' | 'description'>;

/** Tools want a skill's folder and its name to be the same short slug. */
function freeSlug(name: string, taken: Set<string>): string {
  const slug = (name.toLowerCase().match(/[a-z0-9]+/g) ?? ['skill']).join('-').slice(0, 50).replace(/-$/, '');
  let free = slug;
  for (let count = 1; taken.has(free); count += 1) free = `${slug}-retinue${count > 1 ? `-${count}` : ''}`;
  taken.add(free);
  return free;
}

/** Skills by content hash. Each is fetched once, with the token of a run that was given it. */
export class SkillCache {
  private readonly downloads = new Map<string, Promise<void>>();

  constructor(
    private readonly directory: string,
    private readonly settings: DaemonSettings,
  ) {
    privateDirectory(directory);
  }

  async fetch(dispatch: Dispatch): Promise<void> {
    for (const { hash } of dispatch.skills) {
      const entry = this.entry(hash);
      if (!existsSync(entry) && !this.downloads.has(hash))
        this.downloads.set(
          hash,
          this.download(hash, dispatch).finally(() => this.downloads.delete(hash)),
        );
      await this.downloads.get(hash);
      await utimes(entry, new Date(), new Date());
    }
  }

  /** Copies a run's skills into its scratch space, which leaves its working directory untouched. Returns their root. */
  async install({ skills }: Dispatch, skillsPath: string, { scratch, sandbox }: RunDirectory): Promise<string> {
    const { withSkillName } = await import('@retinue/formats');
    const root = join(scratch, 'skills');
    const taken = new Set<string>();
    for (const { hash } of skills) {
      const { name, description } = JSON.parse(
        await readFile(join(this.entry(hash), 'heading.json'), 'utf8'),
      ) as Heading;
      const slug = freeSlug(name, taken);
      const folder = join(root, skillsPath, slug);
      await cp(join(this.entry(hash), 'files'), folder, { recursive: true, mode: constants.COPYFILE_FICLONE });
      const markdown = join(folder, 'SKILL.md');
      await writeFile(markdown, withSkillName(await readFile(markdown, 'utf8'), slug, description || name));
    }
    for (const path of [...(await readdir(root, { recursive: true })), '.']) handOver(sandbox.user, join(root, path));
    return root;
  }

  async prune(): Promise<void> {
    for (const name of await readdir(this.directory)) {
      const entry = this.entry(name);
      if (Date.now() - (await stat(entry)).mtimeMs > UNUSED_FOR_MS) await rm(entry, { recursive: true, force: true });
    }
  }

  private entry(hash: string): string {
    return join(this.directory, basename(hash));
  }

  private async download(hash: string, { token, workspace_id }: Dispatch): Promise<void> {
    const { server_url: serverUrl, allow_insecure_http: allowInsecureHttp } = this.settings;
    const api = createClient({ serverUrl, token, allowInsecureHttp, transport: nodeTransport });
    const [{ files, ...heading }, { skillPath }] = await Promise.all([
      api.getSkillVersion({ workspace_id, hash }),
      import('@retinue/formats'),
    ]);

    const draft = `${this.entry(hash)}.draft`;
    await rm(draft, { recursive: true, force: true });
    for (const { path, content, executable } of files) {
      const target = join(draft, 'files', path === 'SKILL.md' ? path : skillPath(path, 'a file of the skill'));
      await mkdir(dirname(target), { recursive: true });
      await writeFile(target, content, { encoding: 'base64', mode: executable ? 0o755 : 0o644 });
    }
    await writeFile(join(draft, 'heading.json'), JSON.stringify(heading));
    await rename(draft, this.entry(hash));
  }
}
