import { stringify as toml } from 'smol-toml';
import { claude } from '../tools/claude.js';
import { codex } from '../tools/codex.js';
import { gemini } from '../tools/gemini.js';
import { MODEL_KEY, type Rig } from './rig.js';

export const claudeRig: Rig = {
  tool: claude,
  source: { npm: '@anthropic-ai/claude-code' },
  configure: (url, mcpServers) => ({
    env: {
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: MODEL_KEY,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      DISABLE_TELEMETRY: '1',
      DISABLE_AUTOUPDATER: '1',
    },
    files: mcpServers && { '.claude.json': { mcpServers } },
  }),
  lists: ['opus'],
  shell: (command) => ({ call: 'Bash', input: { command } }),
  useMcp: (server, tool) => [{ call: `mcp__${server}__${tool}`, input: {} }],
};

export const codexRig: Rig = {
  tool: codex,
  source: { npm: '@openai/codex' },
  configure: (url, mcp_servers) => ({
    env: { OPENAI_API_KEY: MODEL_KEY },
    files: {
      '.codex/config.toml': toml({
        model: 'gpt-5.5',
        model_provider: 'scripted',
        check_for_update_on_startup: false,
        analytics: { enabled: false },
        model_providers: {
          scripted: { name: 'Scripted', base_url: `${url}/v1`, wire_api: 'responses', env_key: 'OPENAI_API_KEY' },
        },
        mcp_servers,
      }),
    },
  }),
  lists: ['gpt-5.5'],
  shell: (cmd) => ({ call: 'exec_command', input: { cmd } }),
  useMcp: (server, tool) => [{ namespace: `mcp__${server}`, call: tool, input: {} }],
};

export const geminiRig: Rig = {
  tool: gemini,
  source: { npm: '@google/gemini-cli' },
  configure: (url, mcpServers) => ({
    env: { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: MODEL_KEY },
    files: {
      '.gemini/settings.json': {
        security: { auth: { selectedType: 'gemini-api-key' } },
        privacy: { usageStatisticsEnabled: false },
        // It says nothing while it retries, so only this makes it give up soon.
        general: { enableAutoUpdate: false, maxAttempts: 1 },
        mcpServers,
      },
    },
  }),
  model: 'gemini-2.5-pro',
  lists: ['gemini-2.5-pro'],
  shell: (command) => ({ call: 'run_shell_command', input: { command } }),
  useMcp: (server, tool) => [{ call: `mcp_${server}_${tool}`, input: {} }],
};
