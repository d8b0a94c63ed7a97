import { runAsProcess } from '@retinue/service';
import { gateway } from './service.js';

await runAsProcess(gateway);
