import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { searchPath } from './search-path.js';

it("keeps the login shell's last PATH when it does not answer again", async () => {
  const directory = mkdtempSync(join(tmpdir(), 'shell-'));
  const shell = join(directory, 'sh');
  const [{ SHELL = '' }, now] = [process.env, performance.now.bind(performance)];
  try {
    process.env.SHELL = shell;
    writeFileSync(shell, '#!/bin/sh\nPATH=/managed/bin:/usr/bin:/bin /bin/sh -c "$2"', { mode: 0o755 });
    expect(await searchPath()).toContain('/managed/bin');

    writeFileSync(shell, '#!/bin/sh\nexit 1');
    performance.now = () => now() + 3_600_000;
    expect(await searchPath()).toContain('/managed/bin');
  } finally {
    process.env.SHELL = SHELL;
    performance.now = now;
    rmSync(directory, { recursive: true });
  }
});
