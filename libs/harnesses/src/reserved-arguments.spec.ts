import { launchArguments } from './arguments.js';
import { reservedArgumentIn, withoutReservedArguments } from './reserved-arguments.js';
import { LAUNCHABLE_TOOLS, toolById, TOOLS } from './tools/index.js';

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

  it.each(LAUNCHABLE_TOOLS)("cover $label's own flags for its model, session, instructions and servers", (tool) => {
    const { skillsDirectory: _, ...flags } = tool.launcher.flags;
    for (const flag of Object.values(flags)) expect(reservedArgumentIn(tool, [flag])).toBe(flag);
    expect(launchArguments(tool.launcher, { help: '', model: '', thinkingLevel: '' })).toEqual(tool.launcher.fixedArgs);
  });
});

it('describes 25 tools, with those that differ from the rest', () => {
  const ids = (matches) =>
    TOOLS.filter(matches)
      .map(({ id }) => id)
      .join(' ');
  expect(new Set(TOOLS.map(({ id }) => id)).size).toBe(25);
  expect(ids(({ managedMcp }) => !managedMcp)).toBe('antigravity copilot deveco omp pi');
  expect(ids(({ managesModel }) => managesModel)).toBe('mcode qwenpaw');
  expect(ids(({ serviceTiers }) => serviceTiers)).toBe('codex');
});
