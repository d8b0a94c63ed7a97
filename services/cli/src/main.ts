#!/usr/bin/env node
import { NetworkError } from '@retinue/client';
import { hasCode, kindOf, RetinueError } from '@retinue/contracts/errors';
import { printable } from './output.js';
import { program, running, session } from './program.js';
import { messageOf } from './refusals.js';
import type { GlobalOptions } from './session.js';

process.stdout.on('error', ({ code, message }: NodeJS.ErrnoException) => {
  // A reader such as `head` may close the pipe early.
  if (code === 'EPIPE') process.exit();
  console.error(`Error: The output could not be written: ${message}`);
  process.exit(1);
});

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof NetworkError || hasCode(error, 'unavailable', 'internal')) session.keys.keep();
  const debug = program.opts<GlobalOptions>().debug ?? /^(1|true)$/i.test(process.env.RETINUE_DEBUG ?? '');
  console.error(debug || !(error instanceof Error) ? error : `Error: ${printable(messageOf(error, running))}`);
  // By name, since the servers' bundle has its own copy of each class.
  const { name, code } = error as { name: string; code: RetinueError['code'] };
  process.exit(name === RetinueError.name ? kindOf(code).exit : name === NetworkError.name ? 2 : 1);
}
