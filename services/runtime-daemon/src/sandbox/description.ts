import { GUARANTEES, MAX_ALLOWED, type Guarantee, type MachineSandbox } from '@retinue/contracts';
import type { Sandbox } from './sandbox.js';

/**
 * What a runtime tells the server of its sandbox.
 * @param visible The credentials that its tool's runs can read.
 */
export function describeSandbox(
  { isolation, opaqueNetwork, allowances, settings }: Sandbox,
  visible: { name: string; isModelKey: boolean }[],
): MachineSandbox {
  const isIsolated = isolation === 'bubblewrap' || isolation === 'sandbox-exec';
  const showsKey = visible.some(({ isModelKey }) => isModelKey);
  const guarantees: Guarantee[] = isIsolated ? GUARANTEES.filter((name) => name !== 'model_keys' || !showsKey) : [];
  return {
    guarantees,
    network: settings.daemon_network,
    transparent_network: !opaqueNetwork,
    paths: allowances.paths,
    hosts: allowances.hosts,
    pushes: allowances.pushes,
    visible_credentials: [...new Set(visible.map(({ name }) => name.slice(0, 200)))].slice(0, MAX_ALLOWED),
    memory_mb: settings.daemon_run_memory_mb,
    max_processes: settings.daemon_run_max_processes,
  };
}
