import type { Rig } from './rig.js';

export const ACP_RIGS: Rig[] = [];
