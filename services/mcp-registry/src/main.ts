import { runAsProcess } from '@retinue/service';
import { mcpRegistry } from './service.js';

await runAsProcess(mcpRegistry);
