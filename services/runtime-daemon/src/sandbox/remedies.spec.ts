import { mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findProgram } from '@retinue/system-packages';
import { remedyFor } from './remedies.js';

it("gives AppArmor's commands, for the copy of bubblewrap in use, only where it restricts user namespaces", () => {
  const directory = mkdtempSync(join(tmpdir(), 'retinue-apparmor-'));
  const remedyWith = (value) => {
    writeFileSync(join(directory, 'switch'), value);
    return remedyFor('Permission denied', join(directory, 'switch'));
  };
  expect(remedyWith('1\n')).toContain(`"${realpathSync(findProgram('bwrap').path)}" flags=(unconfined) { userns, }`);
  expect(remedyWith('0\n')).not.toContain('AppArmor');
  rmSync(directory, { recursive: true });
});
