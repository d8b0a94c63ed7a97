import { problemWithArguments, reservedArgumentIn, withoutReservedArguments } from './reserved-arguments.js';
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
    ['gemini', ['--version'], '--version'],
  ])('for %s, %j holds %s', (tool, args, reserved) => expect(reservedArgumentIn(toolById(tool), args)).toBe(reserved));

  it('are dropped with their values, and nothing else is', () => {
    const args = ['run', '--model', 'opus', '-p', 'kept', '--resume=abc', '--effort', '--bare'];
    expect(withoutReservedArguments(toolById('claude'), args)).toEqual(['run', 'kept', '--bare']);
  });
});

it.each([
  ['codex', ['-c', 'model_verbosity="low"', '-cmodel_verbosity=low', '--enable=x', '--strict-config'], 'nothing wrong'],
  ['codex', ['--sandbox', 'read-only'], 'holds --sandbox, which Codex refuses'],
  ['codex', ['--enable', 'x', 'a-secret'], 'holds a word that belongs to no flag, as argument 3,'],
  ['codex', ['--enable', '--strict-config'], 'holds --enable without its value'],
  ['codex', ['--strict-config=yes'], 'holds --strict-config,'],
  ['kimi', ['--yolo'], 'It takes none'],
  ['claude', ['--a-flag-of-next-week'], 'nothing wrong'],
])('%s would exit at %j: %s', (tool, args, words) => {
  expect(problemWithArguments(toolById(tool), args) ?? 'nothing wrong').toContain(words);
});
