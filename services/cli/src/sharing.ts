import type { Agent, Guarantee, Integration, Runtime } from '@retinue/contracts';
import { notice } from './output.js';

/** Masking stops accidents only, so whoever shares an agent that holds secrets is told what that means. */
export function warnIfShared(
  { permission_mode, has_custom_env, mcp_config_redacted }: Agent,
  hasLibraryServers = false,
): void {
  if (permission_mode === 'public_to' && (has_custom_env || mcp_config_redacted || hasLibraryServers)) {
    notice('Note: whoever may run this agent can have it disclose its variables and MCP credentials.');
  }
}

export function warnOfAccounts({ permission_mode }: Agent, integrations: Integration[]): void {
  if (permission_mode === 'public_to' && integrations.length > 0) {
    const names = integrations.map(({ name }) => name).join(', ');
    notice(`Note: whoever may run this agent acts through its owner's account at ${names}.`);
  }
}

/** What a run may do where its runtime lacks the guarantee. Missing toolchains expose nothing. */
const EXPOSURES: Record<Exclude<Guarantee, 'toolchains'>, string> = {
  files: 'read and change your files, SSH keys and cloud credentials included',
  model_keys: 'read the key or sign-in that the tool uses',
  network: 'reach this machine and its private network',
  git: 'use your git credentials for any repository and branch',
  resources: "use up this machine's memory and disk",
};

/** Tells a runtime's owner what other people's agents get from it. It asks nothing, so that scripts can share too. */
export function describeSharedRuntime({ id, metadata: { sandbox } }: Runtime, repositoryUrls: string[]): void {
  const held: string[] = sandbox?.guarantees ?? [];
  const granted = {
    'see these paths (--allow-path)': sandbox?.paths,
    'reach these hosts (--allow-host)': sandbox?.hosts,
    'push to these branches, besides their own (--allow-push)': sandbox?.pushes,
    'read these credentials, which the tool needs': sandbox?.visible_credentials,
  };
  notice("Other people's agents on this runtime can now:");
  notice('  - use your model key or sign-in, at your cost');
  notice(
    `  - fetch the workspace's repositories, and push their own branches, through your git credentials: ${repositoryUrls.join(', ') || 'there are none yet'}`,
  );
  for (const [what, items] of Object.entries(granted)) if (items?.length) notice(`  - ${what}: ${items.join(', ')}`);

  const exposures = Object.entries(EXPOSURES).filter(([guarantee]) => !held.includes(guarantee));
  if (exposures.length === 0) return;
  notice(`WARNING: this runtime has ${held.length > 0 ? 'only part of a sandbox' : 'NO SANDBOX'}. They may also:`);
  for (const [, exposure] of exposures) notice(`  - ${exposure}`);
  notice(`"retinue doctor" on its machine says why, and "retinue runtime unshare ${id}" takes it back.`);
}
