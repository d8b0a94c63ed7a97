import { reservedArgumentIn, withoutReservedArguments } from './reserved-arguments.js';
import { toolById } from './tools/index.js';

describe('reserved arguments', () => {
  it.each([
    ['claude', ['--permission-mode', 'dontAsk'], '--permission-mode'],
    ['claude', ['--max-turns', '3', '--resume=abc'], '--resume'],
    ['claude', ['-rabc'], '-r'],
    ['claude', ['--', 'text'], '--'],
    ['claude', ['--max-turns', '3', '--permission-model', '--allowedTools=Bash'], undefined],
    ['codex', ['-c', 'model_verbosity="low"'], undefined],
    ['codex', ['-c', 'mcp_servers.docs.command="x"'], '-c mcp_servers'],
    [
      'codex',
      ['--config=profiles.a.shell_environment_policy.inherit=all'],
      '--config profiles.a.shell_environment_policy',
    ],
    ['pi', ['@notes.md'], '@notes.md'],
    ['kimi', ['acp'], 'acp'],
  ])('for %s, %j holds %s', (tool, args, reserved) => expect(reservedArgumentIn(toolById(tool), args)).toBe(reserved));

  it('are dropped with their values, and nothing else is', () => {
    const args = ['run', '--model', 'opus', '-p', 'kept', '--resume=abc', '--effort', '--bare'];
    expect(withoutReservedArguments(toolById('claude'), args)).toEqual(['run', 'kept', '--bare']);
  });
});
