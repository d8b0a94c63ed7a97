import { until } from '@retinue/flow';
import type { ToolDescriptor } from '../descriptor.js';
import { GrowingLogs } from '../drivers/growing-logs.js';
import { acp, type AcpQuirks } from '../drivers/acp/index.js';
import { count, record, string } from '../loose-json.js';
import { fieldOf, providersAt } from './endpoints.js';
import { addInstructions, replaceServers, serversIn, sessionsAnd } from './shared.js';

const CATCH_UP_MS = 2_000;

/** Usage is only in the journal of each agent of the session, which can be written a moment after the reply. */
const followJournals: AcpQuirks['follow'] = async ({ run }) => {
  const journals = await GrowingLogs.fromNow(run, `${run.home}/sessions`, /\/agents\/[^/]+\/wire\.jsonl$/);
  return async (turn, isComplete) => {
    const readsToTheEnd = async (): Promise<boolean> => {
      let hasEnded = !isComplete;
      for (const { type, agentId, model, usage } of await journals.added(/^\{"type":"(usage\.record|turn\.ended)"/)) {
        const { inputOther, output, inputCacheRead, inputCacheCreation } = record(usage);
        hasEnded ||= type === 'turn.ended' && agentId === 'main';
        turn.spend(string(model), {
          input: count(inputOther),
          output: count(output),
          cacheRead: count(inputCacheRead),
          cacheWrite: count(inputCacheCreation),
        });
      }
      return hasEnded;
    };
    await until("the end of the tool's journal", readsToTheEnd, CATCH_UP_MS);
  };
};

export const kimi: ToolDescriptor = {
  id: 'kimi',
  label: 'Kimi CLI',
  executable: 'kimi',
  testedVersion: '2.11.1',
  installHint: 'npm install -g @moonshot-ai/kimi-code',
  signIn: 'kimi login',
  protocol: acp({
    options: { mode: 'auto' },
    endsWithReply: true,
    inputComesLate: true,
    retryNotice: /^\s*Model request failed; retrying \(attempt \d+\) · in \S+ · (.+)/,
    follow: followJournals,
  }),
  reserved: 'acp --login --session= --resume= --continue',
  accepted: '',
  thinkingLevels: 'per-model',
  ownModels: /^kimi-/,
  // A scheduled turn would belong to no run.
  env: { KIMI_DISABLE_CRON: '1' },
  inheritsEnv: 'KIMI_* MOONSHOT_API_KEY',
  endpoints: (machine) => providersAt(machine, fieldOf('config.toml', 'providers'), ['api_key'], 'base_url'),
  hosts: 'api.kimi.com auth.kimi.com api.moonshot.ai api.moonshot.cn',
  home: {
    path: '.kimi-code',
    variable: 'KIMI_CODE_HOME',
    shows: 'config.toml mcp.json device_id agents plugins bin',
    signIns: [
      {
        label: 'Kimi sign-in',
        file: 'credentials/*.json',
        tokens: 'access_token refresh_token',
        times: 'expires_at',
        expiry: 'expires_at',
      },
    ],
    mirror: {
      private: sessionsAnd(
        'user-history|database|locks|\\.?projects[.-].*|blobs|store|plans|imported|worktrees|server.*',
      ),
    },
  },
  instructions: 'new-session',
  skills: { under: 'home', path: 'skills', inRepository: ['.kimi-code/skills', '.agents/skills'] },
  managedMcp: true,
  ownServers: serversIn('mcp.json'),
  launch(run) {
    addInstructions(run, 'AGENTS.md');
    replaceServers(run, 'mcp.json', run.mcp?.own);
    return { args: ['acp'] };
  },
};
