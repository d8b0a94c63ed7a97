import { runAsProcess } from '@retinue/service';
import { agentConfig } from './service.js';

await runAsProcess(agentConfig);
