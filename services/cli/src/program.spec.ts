import { readdirSync, readFileSync } from 'node:fs';
import { program } from './program.js';
import { isRepeatable } from './repeated-flags.js';

const pages = ['README.md', 'CONTRIBUTING.md', ...readdirSync('docs').map((name) => `docs/${name}`)].filter((path) =>
  path.endsWith('.md'),
);

/** The words after each `retinue` that starts a command, in a code span or on a line of a code block. */
function commandsIn(markdown: string): string[][] {
  const code = [...markdown.matchAll(/```\w*\n([^]*?)```|`([^`]+)`/g)].flatMap(([, block, span]) =>
    block ? block.replaceAll('\\\n', ' ').split('\n') : [span.replaceAll('\n', ' ')],
  );
  return code
    .flatMap((line) => [...line.matchAll(/(?:^\s*|[|;&$] |\$\(|\w=\S+ )retinue ((?:"[^"]*"|'[^']*'|[^|;&#)])+)/g)])
    .map(([, rest]) => rest.match(/(?:"[^"]*"|'[^']*'|\S)+/g));
}

function unknownWords(words: string[]): string[] {
  let command = program;
  const options = [...program.options];
  const unknown = [];
  for (let index = 0; index < words.length && words[index] !== '--'; index++) {
    const word = words[index].replaceAll(/^\[|[\],]+$/g, '');
    if (/^--?[a-z]/.test(word)) {
      const option = options.find(({ long, short }) => [long, short].includes(word.split('=')[0]));
      if (!option && word !== '--help') unknown.push(word);
      if (option?.required && !word.includes('=')) index++;
    } else if (/^[a-z]/.test(word) && command.commands.length > 0) {
      const next = command.commands.find((each) => [each.name(), ...each.aliases()].includes(word));
      if (next) options.push(...(command = next).options);
      else if (command.registeredArguments.length === 0) unknown.push(word);
    }
  }
  return unknown;
}

it('finds a mistyped command or option', () => {
  const sample = 'Try `retinue agent lst`.\n```sh\nretinue agent run a --prompt "b --c" \\\n  --folow # --d\n```';
  expect(commandsIn(sample).map(unknownWords)).toEqual([['lst'], ['--folow']]);
});

it('has every command and option that the manual prints', () => {
  const printed = pages.flatMap((page) => commandsIn(readFileSync(page, 'utf8')).map((words) => ({ page, words })));
  expect(printed.length).toBeGreaterThan(100);
  const mistakes = printed.flatMap(({ page, words }) =>
    unknownWords(words).map((word) => `${page}: ${word} in "retinue ${words.join(' ')}"`),
  );
  expect(mistakes).toEqual([]);
});

const withSubcommands = (command) => [command, ...command.commands.flatMap(withSubcommands)];

it('calls a flag repeatable exactly when it keeps its earlier values', () => {
  const keepsEarlier = ({ parseArg, variadic, argChoices }) => {
    try {
      return variadic || (!argChoices && String(parseArg?.('/second', parseArg('/first'))).includes('/first'));
    } catch {
      return false;
    }
  };
  const options = withSubcommands(program).flatMap(({ options: own }) => own);
  expect(options.filter(keepsEarlier).length).toBeGreaterThan(10);
  expect(options.filter((option) => isRepeatable(option) !== keepsEarlier(option)).map(({ flags }) => flags)).toEqual(
    [],
  );
});

it('names every argument for a task or a comment so that its short id is completed', () => {
  const names = withSubcommands(program).flatMap(({ registeredArguments }) =>
    registeredArguments.map((each) => each.name()),
  );
  expect(new Set(names.filter((name) => /task|comment|run/.test(name) && name !== 'runtime'))).toEqual(
    new Set(['task-id', 'comment-id']),
  );
});
