import { runAsProcess } from '@retinue/service';
import { notifier } from './service.js';

await runAsProcess(notifier);
