import type { AgentCheck } from '@retinue/contracts';
import type { Command } from 'commander';
import { wholeNumber } from '../input.js';
import { oneLine, printable, printOne, withOutput, type OutputOptions } from '../output.js';
import { onAgent } from '../references.js';
import type { Session } from '../session.js';

const SUBJECTS = {
  runtime: 'Runtime',
  tool: 'Tool',
  sign_in: 'Sign-in',
  model: 'Model',
  mcp_server: 'MCP server',
  skill: 'Skill',
};
const INDENT = ' '.repeat(11);

/** Findings are not printed as a table, which would cut off the reasons. */
function printFindings({ runtimes }: AgentCheck): void {
  for (const [index, { runtime_name, findings }] of runtimes.entries()) {
    console.log(index === 0 ? oneLine(runtime_name) : `\n${oneLine(runtime_name)} (fallback)`);
    for (const { verdict, subject, name, detail, tools = [] } of findings) {
      const words = [
        `${SUBJECTS[subject]}${name && ` ${name}`}: ${detail}`,
        ...(tools.length > 0 ? [tools.join(', ')] : []),
      ];
      console.log(`  ${verdict.padEnd(9)}${printable(words.join('\n')).replaceAll('\n', `\n${INDENT}`)}`);
    }
  }
}

export function agentCheckCommands(agent: Command, session: Session): void {
  withOutput(agent.command('check <agent>'), 'table')
    .description(
      "try an agent's tool, model, MCP servers and skills on its machines, spending no tokens; exit 1 if one fails",
    )
    .option('--timeout <seconds>', 'how long a machine waits for them; 18 at most, and by default', wholeNumber)
    .action(async (ref: string, options: OutputOptions & { timeout?: number }) => {
      const { api, agent_id } = await onAgent(session, ref);
      const check = await api.checkAgent({ agent_id, timeout_seconds: options.timeout });
      if (options.output === 'json') printOne(check, options);
      else printFindings(check);
      if (!check.passed) process.exitCode = 1;
    });
}
