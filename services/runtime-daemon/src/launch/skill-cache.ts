import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, rename, rm, stat, utimes, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import type { RunSetup, SkillVersion } from '@retinue/contracts';
import { privateDirectory } from '@retinue/home';
import { runClient } from '../link/run-client.js';
import type { DaemonSettings } from '../settings.js';

const UNUSED_FOR_MS = 14 * 24 * 3_600_000;

type Heading = Pick<SkillVersion, 'name' | 'description'>;

export interface CachedSkill extends Heading {
  /** The folder that holds its files. */
  files: string;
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

  async fetch(setup: RunSetup): Promise<CachedSkill[]> {
    const skills: CachedSkill[] = [];
    for (const { hash } of setup.skills) {
      const entry = this.entry(hash);
      if (!existsSync(entry) && !this.downloads.has(hash))
        this.downloads.set(
          hash,
          this.download(hash, setup).finally(() => this.downloads.delete(hash)),
        );
      await this.downloads.get(hash);
      await utimes(entry, new Date(), new Date());
      const heading = JSON.parse(await readFile(join(entry, 'heading.json'), 'utf8')) as Heading;
      skills.push({ ...heading, files: join(entry, 'files') });
    }
    return skills;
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

  private async download(hash: string, setup: RunSetup): Promise<void> {
    const [{ files, ...heading }, { skillPath }] = await Promise.all([
      runClient(setup, this.settings).getSkillVersion({ hash }),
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
