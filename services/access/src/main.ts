import { runAsProcess } from '@retinue/service';
import { access } from './service.js';

await runAsProcess(access);
