import fc from 'fast-check';
import { readProfileCommand, splitCommand } from './profile-command.js';

it('drops reserved flags from a profile, but never so that their value stays behind', () => {
  expect(readProfileCommand('claude', 'wrap --model opus -p --region eu').fixed_args).toEqual(['--region', 'eu']);
  expect(() => readProfileCommand('claude', 'wrap -c conf.toml')).toThrow('has a value after -c');
});

describe('splitCommand', () => {
  it.each([
    [`wrap --name 'two words' "say \\"hi\\"" a\\ b ''`, ['wrap', '--name', 'two words', 'say "hi"', 'a b', '']],
    [`wrap '$HOME | cat' *.ts #tag`, ['wrap', '$HOME | cat', '*.ts', '#tag']],
  ])('splits %s', (command, words) => expect(splitCommand(command)).toEqual(words));

  it.each(['a | b', 'a > b', 'a; b', 'a && b', 'a `b`', 'a $B', 'a "$B"', 'a "b', 'a \\'])('refuses %s', (command) =>
    expect(() => splitCommand(command)).toThrow(/^command_name /),
  );

  it('gives back any words that were quoted', () => {
    const quote = (word) => `'${word.replaceAll("'", `'\\''`)}'`;
    fc.assert(
      fc.property(
        fc.array(fc.string()),
        (words) => void expect(splitCommand(words.map(quote).join(' '))).toEqual(words),
      ),
      { seed: 1 },
    );
  });
});
