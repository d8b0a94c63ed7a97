import { stringify as yaml } from 'yaml';
import { hermes } from '../tools/hermes.js';
import { qwenpaw } from '../tools/qwenpaw.js';
import { MODEL_KEY, type Rig } from './rig.js';

const hermesRig: Rig = {
  tool: hermes,
  source: { pypi: 'hermes-agent[acp,mcp]' },
  configure: (url, mcp_servers) => ({
    env: { HERMES_DISABLE_LAZY_INSTALLS: '1' },
    files: {
      '.hermes/config.yaml': yaml({
        model: {
          provider: 'custom',
          default: 'm',
          base_url: `${url}/v1`,
          api_key: '${MODEL_KEY}',
          context_length: 200_000,
        },
        agent: { api_max_retries: 1 },
        // Otherwise it downloads a scanner for commands.
        security: { tirith_enabled: false },
        mcp_servers,
      }),
      '.hermes/.env': `MODEL_KEY=${MODEL_KEY}\n`,
    },
  }),
  lists: ['custom:m'],
  shell: (command) => ({ call: 'terminal', input: { command } }),
  useMcp: (server, tool) => [{ call: `mcp__${server}__${tool}`, input: {} }],
};

const qwenpawRig: Rig = {
  tool: qwenpaw,
  source: { pypi: 'qwenpaw', suffix: '.post1' },
  configure: (url) => ({
    env: { QWENPAW_LLM_MAX_RETRIES: '0' },
    files: {
      '.qwenpaw.secret/providers/custom/scripted.json': {
        id: 'scripted',
        name: 'Scripted',
        is_custom: true,
        base_url: `${url}/v1`,
        api_key: MODEL_KEY,
        models: [{ id: 'm', name: 'm' }],
      },
      '.qwenpaw.secret/providers/active_model.json': { provider_id: 'scripted', model: 'm' },
    },
  }),
  shell: (command) => ({ call: 'execute_shell_command', input: { command } }),
  useMcp: (server, tool) => [{ call: `${server}__${tool}`, input: {} }],
};

export const PYTHON_RIGS: Rig[] = [hermesRig, qwenpawRig];
