import { codebuddy } from '../tools/codebuddy.js';
import { openclaw } from '../tools/openclaw.js';
import { omp, pi } from '../tools/pi.js';
import { MODEL_KEY, type Rig } from './rig.js';

/** Pi's way to name a provider, which Oh-My-Pi and OpenClaw share. */
const providers = (url: string) => ({
  scripted: {
    baseUrl: `${url}/v1`,
    api: 'openai-completions',
    apiKey: MODEL_KEY,
    models: [{ id: 'one', name: 'One' }],
  },
});

const codebuddyRig: Rig = {
  tool: codebuddy,
  source: { npm: '@tencent-ai/codebuddy-code' },
  configure: (url, mcpServers) => ({
    env: { DISABLE_TELEMETRY: '1', DISABLE_AUTOUPDATER: '1' },
    files: {
      '.codebuddy/models.json': {
        models: [
          {
            id: 'one',
            name: 'One',
            vendor: 'Scripted',
            url: `${url}/v1/chat/completions`,
            apiKey: MODEL_KEY,
            supportsToolCall: true,
          },
        ],
      },
      ...(mcpServers && { '.codebuddy/.mcp.json': { mcpServers } }),
    },
  }),
  model: 'one',
  lists: ['custom-local:one'],
  shell: (command) => ({ call: 'Bash', input: { command } }),
  // One of these works: it offers the tools of the agent's servers, and defers those of the machine's.
  useMcp: (server, tool) => [
    { call: `mcp__${server}__${tool}`, input: {} },
    { call: 'DeferExecuteTool', input: { toolName: `mcp__${server}__${tool}`, params: {} } },
  ],
};

const piRig: Rig = {
  tool: pi,
  source: { npm: '@earendil-works/pi-coding-agent', needsNode24: true },
  configure: (url) => ({
    env: { PI_OFFLINE: '1', PI_TELEMETRY: '0', PI_SKIP_VERSION_CHECK: '1' },
    files: { '.pi/agent/models.json': { providers: providers(url) } },
  }),
  model: 'scripted/one',
  lists: ['scripted/one'],
  shell: (command) => ({ call: 'bash', input: { command } }),
};

const ompRig: Rig = {
  ...piRig,
  tool: omp,
  source: { npm: '@oh-my-pi/pi-coding-agent', beside: { bun: '1.5.0' }, alsoRuns: ['bun'] },
  configure: (url, mcpServers) => ({
    files: {
      '.omp/agent/models.yml': { providers: providers(url) },
      '.omp/agent/config.yml': { startup: { checkUpdate: false } },
      ...(mcpServers && { '.omp/agent/mcp.json': { mcpServers } }),
    },
  }),
  useMcp: (server, tool) => [{ call: `mcp__${server}_${tool}`, input: {} }],
};

const openclawRig: Rig = {
  tool: openclaw,
  source: { npm: 'openclaw', needsNode24: true },
  configure: (url, servers) => ({
    files: {
      '.openclaw/openclaw.json': {
        models: { providers: providers(url) },
        agents: { defaults: { model: { primary: 'scripted/one' } } },
        update: { checkOnStart: false },
        mcp: servers && { servers },
      },
    },
  }),
  lists: ['main'],
  shell: (command) => ({ call: 'exec', input: { command } }),
  useMcp: (server, tool) => [{ call: 'tool_call', input: { id: `${server}__${tool}`, args: {} } }],
};

export const OTHER_RIGS: Rig[] = [codebuddyRig, piRig, ompRig, openclawRig];
