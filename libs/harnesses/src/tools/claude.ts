import type { ToolDescriptor } from '../descriptor.js';

export const claude: ToolDescriptor = {
  id: 'claude',
  label: 'Claude Code',
  executable: 'claude',
  minVersion: '2.0.0',
  installHint: 'npm install -g @anthropic-ai/claude-code',
  protocol: 'claude-stream-json',
  refusesRoot: true,

  // Nobody is there to answer a question. That flag comes first, as it would swallow a bare argument after it.
  fixedArgs: `--disallowedTools AskUserQuestion --print --verbose --output-format stream-json --input-format stream-json
    --include-partial-messages --permission-mode bypassPermissions`.split(/\s+/),
  // A resumed session would otherwise keep its first instructions.
  argsIfOffered: [['--system-prompt-snapshot', 'off']],
  flags: {
    model: '--model',
    thinkingLevel: '--effort',
    resume: '--resume',
    instructionsFile: '--append-system-prompt-file',
    mcpFile: '--mcp-config',
  },
  mcpArgs: ['--strict-mcp-config'],
  alsoReserved: `-p --print --output-format --input-format --permission-mode --dangerously-skip-permissions
    --permission-prompt-tool --permission-prompts --append-system-prompt --system-prompt-snapshot -r -c --continue
    --session-id --fork-session --no-session-persistence --from-pr --teleport --bg --background`.split(/\s+/),
  thinkingLevels: ['low', 'medium', 'high', 'xhigh', 'max'],

  // Stopping a background task would start a turn that nobody asked for.
  env: { CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1' },
  inheritsEnv:
    `ANTHROPIC_* CLAUDE_CODE_* CLAUDE_CONFIG_DIR DISABLE_TELEMETRY DISABLE_AUTOUPDATER DISABLE_ERROR_REPORTING
    MAX_THINKING_TOKENS MCP_TIMEOUT MCP_TOOL_TIMEOUT AWS_PROFILE AWS_REGION AWS_BEARER_TOKEN_BEDROCK CLOUD_ML_REGION
    VERTEX_REGION_*`.split(/\s+/),
  neverInheritsEnv: [
    'CLAUDE_CODE_ENTRYPOINT',
    'CLAUDE_CODE_EXECPATH',
    'CLAUDE_CODE_SESSION_ID',
    'CLAUDE_CODE_SSE_PORT',
  ],

  configVariable: 'CLAUDE_CONFIG_DIR',
  paths: (home, configured) => ({
    sessions: `${configured ?? `${home}/.claude`}/projects`,
    mcpConfig: `${configured ?? home}/.claude.json`,
  }),
};
