import { stringify as toml } from 'smol-toml';
import { copilot } from '../tools/copilot.js';
import { grok } from '../tools/grok.js';
import { kimi } from '../tools/kimi.js';
import { mcode } from '../tools/mcode.js';
import { opencode } from '../tools/opencode.js';
import { qwen } from '../tools/qwen.js';
import { reasonix } from '../tools/reasonix.js';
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

const qwenRig: Rig = {
  tool: qwen,
  source: { npm: '@qwen-code/qwen-code', needsNode24: true },
  configure: (url, mcpServers) => ({
    env: { OPENAI_API_KEY: MODEL_KEY },
    files: {
      '.qwen/settings.json': {
        security: { auth: { selectedType: 'openai' } },
        model: { name: 'usual' },
        modelProviders: {
          openai: ['usual', 'thinker'].map((id) => ({ id, baseUrl: `${url}/v1`, envKey: 'OPENAI_API_KEY' })),
        },
        privacy: { usageStatisticsEnabled: false },
        general: { enableAutoUpdate: false },
        mcpServers,
      },
    },
  }),
  lists: ['usual', 'thinker'],
  shell: (command) => ({ call: 'run_shell_command', input: { command } }),
  useMcp: (server, tool) => [{ call: 'tool_call', input: { name: `mcp__${server}__${tool}`, arguments: {} } }],
};

const copilotRig: Rig = {
  tool: copilot,
  source: { npm: '@github/copilot' },
  configure: (url) => ({
    env: {
      COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
      COPILOT_PROVIDER_API_KEY: MODEL_KEY,
      COPILOT_MODEL: 'usual',
      COPILOT_OFFLINE: 'true',
      COPILOT_AUTO_UPDATE: 'false',
    },
  }),
  lists: [],
  shell: (command) => ({ call: 'bash', input: { command, description: 'Runs it' } }),
};

const reasonixRig: Rig = {
  tool: reasonix,
  source: { npm: 'reasonix' },
  configure: (url, servers = {}) => ({
    files: {
      '.reasonix/config.toml': toml({
        default_model: 'scripted/usual',
        telemetry: { cli_metrics: 'off' },
        providers: [
          {
            name: 'scripted',
            kind: 'openai',
            base_url: `${url}/v1`,
            models: ['usual', 'thinker'],
            supported_efforts: ['low', 'high'],
            api_key_env: 'SCRIPTED_API_KEY',
          },
        ],
        plugins: Object.entries(servers).map(([name, server]) => ({ name, ...server })),
      }),
      '.reasonix/.env': `SCRIPTED_API_KEY=${MODEL_KEY}\n`,
    },
  }),
  lists: ['scripted/usual', 'scripted/thinker'],
  shell: (command) => ({ call: 'bash', input: { command } }),
  useMcp: (server, tool) => [
    { call: 'use_capability', input: { action: 'call', capability_id: `mcp-tool:${server}/${tool}`, arguments: {} } },
  ],
};

const grokRig: Rig = {
  tool: grok,
  source: { npm: '@xai-official/grok' },
  configure: (url, mcp_servers) => ({
    env: { XAI_API_KEY: MODEL_KEY, GROK_TELEMETRY_ENABLED: '0' },
    files: {
      '.grok/config.toml': toml({
        models: { default: 'usual' },
        features: { remote_fetch: false },
        model: {
          usual: { model: 'usual', base_url: `${url}/v1`, env_key: 'XAI_API_KEY' },
          thinker: {
            model: 'thinker',
            base_url: `${url}/v1`,
            env_key: 'XAI_API_KEY',
            reasoning_efforts: ['low', 'high'],
          },
        },
        mcp_servers,
      }),
    },
  }),
  lists: ['usual', 'thinker'],
  shell: (command) => ({ call: 'run_terminal_command', input: { command, description: 'Runs it' } }),
  useMcp: (server, tool) => [{ call: 'use_tool', input: { tool_name: `${server}__${tool}`, tool_input: {} } }],
};

const mcodeRig: Rig = {
  tool: mcode,
  source: { npm: '@minimax-ai/code', builds: ['better-sqlite3'], needsNode24: true },
  configure: (url) => ({
    files: {
      '.minimax/config.yaml': {
        defaultModel: 'custom_provider:scripted/usual',
        dataContribution: { enabled: false },
        // Its request for a title offers a tool, and would take a step of the script.
        sessionTitle: { enabled: false },
        custom_provider: {
          scripted: {
            name: 'scripted',
            kind: 'custom',
            enabled: true,
            api: 'openai-completions',
            options: { apiKey: MODEL_KEY, baseURL: `${url}/v1`, authMode: 'api-key' },
            models: { usual: {} },
          },
        },
      },
    },
  }),
  shell: (command) => ({ call: 'bash', input: { command } }),
  useMcp: (server, tool) => [{ call: `mcp__${server}__${tool}`, input: {} }],
};

export const ACP_RIGS: Rig[] = [opencodeRig, kimiRig, qwenRig, copilotRig, reasonixRig, grokRig, mcodeRig];
