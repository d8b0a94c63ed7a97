import { runAsProcess } from '@retinue/service';
import { audit } from './service.js';

await runAsProcess(audit);
