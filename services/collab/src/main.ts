import { runAsProcess } from '@retinue/service';
import { collab } from './service.js';

await runAsProcess(collab);
