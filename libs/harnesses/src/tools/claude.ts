import type { LaunchableTool } from '../descriptor.js';

const words = (text: string): string[] => text.trim().split(/\s+/);

export const CLAUDE_STYLE_RESERVED = `-p --print --output-format= --input-format= --permission-mode=
  --dangerously-skip-permissions --mcp-config= --model= --effort= -r= --resume= -c --continue --session-id= --fork-session`;

export const claude: LaunchableTool = {
  id: 'claude',
  label: 'Claude Code',
  executable: 'claude',
  minVersion: '2.0.0',
  protocol: 'claude-stream-json',
  reserved: `${CLAUDE_STYLE_RESERVED} --permission-prompt-tool= --permission-prompts= --append-system-prompt=
    --append-system-prompt-file= --system-prompt-snapshot= --no-session-persistence --from-pr= --teleport= --bg --background`,
  reservedEnv: ['CLAUDE_CONFIG_DIR'],
  thinkingLevels: ['low', 'medium', 'high', 'xhigh', 'max'],
  ownModels: /^(claude-|(sonnet|opus|haiku|fable)\b)/,
  managedMcp: true,
  skillsPath: '.claude/skills',

  launcher: {
    protocol: 'claude-stream-json',
    installHint: 'npm install -g @anthropic-ai/claude-code',
    refusesRoot: true,
    // Nobody is there to answer a question, and other sessions on the machine are not this run's to find.
    // That flag comes first, as it would swallow a bare argument after it.
    fixedArgs: words(`--disallowedTools AskUserQuestion ListAgents --print --verbose --output-format stream-json
      --input-format stream-json --include-partial-messages --permission-mode bypassPermissions`),
    // A resumed session would otherwise keep its first instructions.
    argsIfOffered: [['--system-prompt-snapshot', 'off']],
    flags: {
      model: '--model',
      thinkingLevel: '--effort',
      resume: '--resume',
      instructionsFile: '--append-system-prompt-file',
      mcpFile: '--mcp-config',
      skillsDirectory: '--add-dir',
    },
    mcpArgs: ['--strict-mcp-config'],
    hideSkills: {
      flag: '--settings',
      settings: (names) => ({
        skillOverrides: Object.fromEntries(names.map((name) => [name, 'off'])),
        permissions: { deny: names.flatMap((name) => [`Skill(${name})`, `Skill(${name} *)`]) },
      }),
    },

    // Stopping a background task would start a turn that nobody asked for.
    env: { CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1' },
    inheritsEnv: words(`ANTHROPIC_* CLAUDE_CODE_* CLAUDE_CONFIG_DIR DISABLE_TELEMETRY DISABLE_AUTOUPDATER
      DISABLE_ERROR_REPORTING MAX_THINKING_TOKENS MCP_TIMEOUT MCP_TOOL_TIMEOUT AWS_PROFILE AWS_REGION
      AWS_BEARER_TOKEN_BEDROCK CLOUD_ML_REGION VERTEX_REGION_*`),
    neverInheritsEnv: words('ENTRYPOINT EXECPATH SSE_PORT SESSION_* MESSAGING_* CHILD_*').map(
      (name) => `CLAUDE_CODE_${name}`,
    ),
    paths: ({ HOME, CLAUDE_CONFIG_DIR }) => {
      const directory = CLAUDE_CONFIG_DIR ?? `${HOME}/.claude`;
      return {
        sessionStores: [`${directory}/projects`, `${directory}/sessions`],
        mcpConfig: `${CLAUDE_CONFIG_DIR ?? HOME}/.claude.json`,
        skills: `${directory}/skills`,
      };
    },
  },
};
