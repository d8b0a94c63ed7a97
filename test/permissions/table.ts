import { OPERATIONS } from '@retinue/contracts';
import { AGENT_FILE_ROWS } from './agent-file-rows.js';
import { AGENT_ROWS } from './agent-rows.js';
import { BROKER_ROWS } from './broker-rows.js';
import { COLLAB_ROWS } from './collab-rows.js';
import { PEOPLE_ROWS } from './people-rows.js';
import { REVISION_ROWS } from './revision-rows.js';
import { RUN_ROWS } from './run-rows.js';
import { WEBHOOK_ROWS } from './webhook-rows.js';

export const TABLE = [
  ...PEOPLE_ROWS,
  ...AGENT_ROWS,
  ...AGENT_FILE_ROWS,
  ...BROKER_ROWS,
  ...RUN_ROWS,
  ...COLLAB_ROWS,
  ...REVISION_ROWS,
  ...WEBHOOK_ROWS,
].map((row) => ({
  ...row,
  operation: OPERATIONS.find(({ name }) => name === row.name),
}));

export const callersWho = ({ outcomes }, gets) => Object.keys(outcomes).filter((caller) => gets(outcomes[caller]));
export const permitted = (row) => callersWho(row, (code) => code === 'ok');
