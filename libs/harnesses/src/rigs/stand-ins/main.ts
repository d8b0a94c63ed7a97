#!/usr/bin/env node
/**
 * Stands in for the tools that tests cannot have, as whichever one it is called. It imports no descriptor and no
 * driver: each face follows what is known of its tool, and so refuses a descriptor that is wrong.
 */
import { basename } from 'node:path';
import { STAND_IN_VERSION } from '../rig.js';
import { ACP_TOOLS } from './acp-tools.js';
import { MODELS } from './agent.js';
import { cursor } from './cursor.js';
import { deveco } from './deveco.js';

const ONE_TURN: Record<string, (args: string[]) => Promise<void>> = {
  'cursor-agent': cursor,
  deveco,
};

const [name, args] = [basename(process.argv[1]!), process.argv.slice(2)];
try {
  if (args.includes('--version')) console.log(`${name} ${STAND_IN_VERSION}`);
  else if (name === 'agy' && args[0] === 'models') console.log(MODELS.map((id) => `${id}\tThe ${id} one`).join('\n'));
  else if (ONE_TURN[name]) await ONE_TURN[name](args);
  else await (await import('./acp-face.js')).serve(ACP_TOOLS[name]!, args);
} catch (error) {
  console.error((error as Error).message);
  process.exit(1);
}
