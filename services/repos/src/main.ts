import { runAsProcess } from '@retinue/service';
import { repos } from './service.js';

await runAsProcess(repos);
