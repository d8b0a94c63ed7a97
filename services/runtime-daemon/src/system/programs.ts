import { existsSync } from 'node:fs';
import { findProgram, type Program, type SandboxProgram } from '@retinue/system-packages';

const found = new Map<SandboxProgram, Program>();

/** One of the programs that build a sandbox. Throws if the machine lacks it. */
export function sandboxProgram(name: SandboxProgram): Program {
  const known = found.get(name);
  const program = known && existsSync(known.path) ? known : findProgram(name);
  if (!program) throw new Error(`${name} is not installed`);
  found.set(name, program);
  return program;
}
