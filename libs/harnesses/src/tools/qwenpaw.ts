import type { ToolDescriptor } from '../descriptor.js';
import { acp } from '../drivers/acp/index.js';
import { PROVIDER_KEYS } from './shared.js';

/** A skill in its workspace counts only if this switches it on. */
function manifest(names: string[]) {
  const stamp = { source: 'customized', updated_at: new Date().toISOString() };
  const entry = (name: string) => ({
    ...stamp,
    enabled: true,
    channels: ['all'],
    metadata: { ...stamp, name, description: '', protected: false },
  });
  const skills = Object.fromEntries(names.map((name) => [name, entry(name)]));
  return { schema_version: 'workspace-skill-manifest.v1', version: 0, skills };
}

export const qwenpaw: ToolDescriptor = {
  id: 'qwenpaw',
  label: 'QwenPaw',
  executable: 'qwenpaw',
  minVersion: '2.0.1',
  installHint: 'pip install qwenpaw',
  signIn: 'qwenpaw init',
  protocol: acp({ sessionParams: ({ work }) => ({ _meta: { 'qwenpaw.coding_project_dir': work } }) }),
  reserved: 'acp --workspace=',
  // Choosing one over the protocol would rewrite the user's own settings.
  managesModel: true,
  inheritsEnv: `QWENPAW_* ${PROVIDER_KEYS}`,
  home: { path: '.qwenpaw', skills: 'skill_pool' },
  instructions: 'prompt',
  skills: { under: 'home', path: 'skills' },
  managedMcp: true,
  launch(run) {
    run.write('home', 'skill.json', manifest(run.skills?.names ?? []));
    return { args: ['acp'], lastArgs: ['--workspace', run.home] };
  },
};
