import { reservedArgumentIn } from '../reserved-arguments.js';
import { isReservedVariable } from '../variables.js';
import { TOOLS } from './index.js';

const SECRET = 'a-credential';

function launching(settings) {
  const files = { text: () => '', config: () => ({}) };
  return {
    machine: { ...files, env: { HOME: '/home', PATH: '/bin' }, home: '/home/.tool' },
    hasRealHome: true,
    help: '',
    work: '/work',
    home: '/own',
    scratch: '/scratch',
    write: (under, path) => `/${under}/${path}`,
    prompt: 'Hello.',
    instructions: '',
    sessionId: null,
    model: '',
    thinkingLevel: '',
    serviceTier: '',
    variables: {},
    skills: null,
    hiddenSkills: [],
    mcp: null,
    ...settings,
  };
}

const everything = {
  instructions: SECRET,
  sessionId: 'the-session',
  model: 'the-model',
  thinkingLevel: 'the-level',
  variables: { KEY: SECRET },
  mcp: { own: {}, given: { a: { command: 'a', args: [SECRET] }, b: { url: 'https://b', headers: { Key: SECRET } } } },
};

describe.each(TOOLS)('$label', (tool) => {
  const commandLine = async (settings) => {
    const { args, lastArgs = [] } = await tool.launch(launching(settings));
    return [...args, ...lastArgs];
  };

  it('has no secret and no blank among its arguments', async () => {
    expect((await commandLine(everything)).join()).not.toContain(SECRET);
    expect(await commandLine({})).not.toContain('');
  });

  it('reserves the flags of its session, model and level, and the variables that it sets', async () => {
    const args = await commandLine(everything);
    const flags = args.filter((_, index) => /^the-(session|level)$/.test(args[index + 1]));
    const { env = {} } = await tool.launch(launching(everything));

    expect(flags.filter((flag) => !reservedArgumentIn(tool, [flag]))).toEqual([]);
    expect(Object.keys(env).filter((name) => !isReservedVariable(name))).toEqual([]);
  });
});

it('describes 25 tools, with those that differ from the rest', () => {
  const ids = (matches) =>
    TOOLS.filter(matches)
      .map(({ id }) => id)
      .join(' ');
  expect(new Set(TOOLS.map(({ id }) => id)).size).toBe(25);
  expect(ids(({ managedMcp }) => !managedMcp)).toBe('copilot deveco pi');
  expect(ids(({ managesModel }) => managesModel)).toBe('mcode qwenpaw');
  expect(ids(({ serviceTiers }) => serviceTiers)).toBe('codex');
});
