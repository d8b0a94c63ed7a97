import { stringify as toml } from 'smol-toml';
import { kimi } from '../tools/kimi.js';
import { opencode } from '../tools/opencode.js';
import { mapValues } from '../tools/shared.js';
import { MODEL_KEY, type Rig } from './rig.js';

const opencodeRig: Rig = {
  tool: opencode,
  source: { npm: 'opencode-ai' },
  configure: (url, servers = {}) => ({
    env: { OPENCODE_DISABLE_AUTOUPDATE: '1', OPENCODE_DISABLE_MODELS_FETCH: '1', npm_config_offline: 'true' },
    files: {
      '.config/opencode/opencode.json': {
        model: 'scripted/usual',
        share: 'disabled',
        provider: {
          scripted: {
            npm: '@ai-sdk/openai-compatible',
            options: { baseURL: `${url}/v1`, apiKey: MODEL_KEY },
            models: { usual: {}, thinker: { reasoning: true } },
          },
        },
        mcp: mapValues(servers, ({ command, args, env }) => ({
          type: 'local',
          command: [command, ...args],
          environment: env,
        })),
      },
    },
  }),
  passEnv: 'npm_config_offline',
  lists: ['scripted/usual', 'scripted/thinker'],
  shell: (command) => ({ call: 'bash', input: { command, description: 'Runs it' } }),
  useMcp: (server, tool) => [{ call: `${server}_${tool}`, input: {} }],
};

const kimiRig: Rig = {
  tool: kimi,
  source: { npm: '@moonshot-ai/kimi-code', needsNode24: true },
  configure: (url, mcpServers = {}) => ({
    env: { KIMI_DISABLE_TELEMETRY: '1', KIMI_CODE_NO_AUTO_UPDATE: '1' },
    files: {
      '.kimi-code/config.toml': toml({
        default_model: 'usual',
        providers: { scripted: { type: 'openai', base_url: `${url}/v1`, api_key: MODEL_KEY } },
        models: {
          usual: { provider: 'scripted', model: 'usual', max_context_size: 200_000 },
          thinker: {
            provider: 'scripted',
            model: 'thinker',
            max_context_size: 200_000,
            capabilities: ['thinking', 'tool_use'],
            support_efforts: ['low', 'high'],
          },
        },
      }),
      '.kimi-code/mcp.json': { mcpServers },
    },
  }),
  lists: ['usual', 'thinker'],
  shell: (command) => ({ call: 'Bash', input: { command } }),
  useMcp: (server, tool) => [{ call: `mcp__${server}__${tool}`, input: {} }],
};

export const ACP_RIGS: Rig[] = [opencodeRig, kimiRig];
