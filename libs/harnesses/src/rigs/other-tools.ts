import type { Rig } from './rig.js';

export const OTHER_RIGS: Rig[] = [];
