import { runAsProcess } from '@retinue/service';
import { runScheduler } from './service.js';

await runAsProcess(runScheduler);
