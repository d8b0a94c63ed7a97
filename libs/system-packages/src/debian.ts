import { chmod, mkdir, mkdtemp, readdir, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';

/**
 * Downloads packages, and the dependencies that this system lacks, with apt's usual signature checks, and unpacks
 * each under its own root. Unlike an installation, this needs no privileges and starts no system service.
 */
export async function unpackDebianPackages(packages: { name: string; root: string }[], cache: string): Promise<void> {
  const scratch = await mkdtemp(join(cache, 'download-'));
  const apt = (archives: string, ...args: string[]) => {
    const options = [
      `Dir::State::lists=${scratch}/lists`,
      `Dir::Cache=${scratch}`,
      `Dir::Cache::archives=${archives}`,
      'Debug::NoLocking=1',
    ];
    return execa('apt-get', [...options.flatMap((option) => ['-o', option]), '-qq', ...args], {
      reject: false,
      stdin: 'ignore',
    });
  };
  try {
    await chmod(scratch, 0o755);
    await mkdir(join(scratch, 'lists/partial'), { recursive: true });
    // An unrelated source may fail to update. Only the downloads decide.
    const update = await apt(scratch, 'update');
    for (const { name, root } of packages) {
      const archives = join(scratch, name);
      await mkdir(join(archives, 'partial'), { recursive: true });
      const download = await apt(archives, 'install', '--download-only', '--no-install-recommends', '--yes', name);
      if (download.failed) throw new Error(`Could not download ${name}:\n${update.stderr}\n${download.stderr}`);

      const unpacked = join(archives, 'root');
      for (const file of await readdir(archives)) {
        if (file.endsWith('.deb')) await execa('dpkg-deb', ['--extract', join(archives, file), unpacked]);
      }
      await rm(root, { recursive: true, force: true });
      await rename(unpacked, root);
    }
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}
