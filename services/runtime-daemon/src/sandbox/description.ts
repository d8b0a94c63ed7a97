import { GUARANTEES, type Guarantee, type MachineSandbox } from '@retinue/contracts';
import type { Sandbox } from './sandbox.js';

/** What a runtime tells the server of its sandbox. */
export function describeSandbox({ isolation, opaqueNetwork, allowances, settings }: Sandbox): MachineSandbox {
  const isIsolated = isolation === 'bubblewrap' || isolation === 'sandbox-exec';
  const guarantees: Guarantee[] = isIsolated ? [...GUARANTEES] : [];
  return {
    guarantees,
    network: settings.daemon_network,
    transparent_network: !opaqueNetwork,
    paths: allowances.paths,
    hosts: allowances.hosts,
    pushes: allowances.pushes,
    visible_credentials: [],
    memory_mb: settings.daemon_run_memory_mb,
    max_processes: settings.daemon_run_max_processes,
  };
}
