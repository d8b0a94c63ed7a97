import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { packSkill } from '@retinue/formats';
import { fetchSkill } from './fetch-skill.js';
import { skillSourceOf } from './skill-source.js';

const COMMIT = 'c0ffee'.padEnd(40, '0');
const CHARTS = {
  name: 'charts',
  description: '',
  content: '# Charts',
  config: {},
  files: [
    { path: 'a #1.png', content: Buffer.from([0, 255]), executable: false },
    { path: 'run.sh', content: Buffer.from('true'), executable: true },
  ],
};

let repository;
let tooBigToList;
let limited;
const servers = [];
let base;
let elsewhere;
let zip;
let isPrivate;
let tokensSeen;

function listing(folder) {
  const prefix = folder ? `${folder}/` : '';
  const tree = Object.entries(repository)
    .filter(([path]) => path.startsWith(prefix))
    .map(([path, content]) => ({
      path: path.slice(prefix.length),
      type: 'blob',
      mode: path.endsWith('.sh') ? '100755' : path.endsWith('.link') ? '120000' : '100644',
      size: Buffer.byteLength(content),
    }));
  return tree.length > 0 ? [200, { tree, truncated: tooBigToList && !folder }] : [404, {}];
}

const BLOCKED = {
  flagged: [403, 'Flagged by the scanner.'],
  firewalled: [403, '<html>No.</html>'],
  removed: [410, 'A moderator took it down.'],
  unscanned: [423, 'The scan has not run.'],
};

function sites() {
  const entry = (name, type, url, content) => ({
    name,
    type,
    url,
    digest: `sha256:${createHash('sha256').update(content).digest('hex')}`,
  });
  const old = '/sites/old.example/.well-known/skills';
  return {
    '/sites/new.example/.well-known/agent-skills/index.json': {
      skills: [
        entry('charts', 'skill-md', 'charts/SKILL.md', CHARTS.content),
        entry('packed', 'archive', '/files/charts.skill', zip),
        entry('altered', 'archive', '/files/charts.skill', 'something else'),
      ],
    },
    '/sites/new.example/.well-known/agent-skills/charts/SKILL.md': CHARTS.content,
    [`${old}/index.json`]: { skills: [{ name: 'charts', files: ['SKILL.md', 'a #1.png'] }] },
    [`${old}/charts/SKILL.md`]: CHARTS.content,
    [`${old}/charts/a #1.png`]: CHARTS.files[0].content,
  };
}

/** GitHub's API and raw host, ClawHub, two sites and a plain file server, each under its own prefix. */
function answer({ pathname, searchParams }, headers) {
  const path = decodeURIComponent(pathname);
  const after = (prefix) => (path.startsWith(prefix) ? path.slice(prefix.length) : undefined);
  if (limited) return [403, {}, { 'x-ratelimit-remaining': '0' }];
  if (path.startsWith('/sites/')) return sites()[path] ? [200, sites()[path]] : [404, {}];
  if (path === '/raw/acme/kit/main/moved.skill') return [302, '', { location: `${elsewhere}/files/charts.skill` }];
  if (headers.authorization) tokensSeen.add(path.split('/')[1]);
  if (headers.authorization === 'Bearer expired') return [401, {}];
  if (isPrivate && /^\/(api|raw)\//.test(path) && headers.authorization !== 'Bearer reader') return [404, {}];
  const ref = after('/api/repos/acme/kit/commits/');
  if (ref && headers.accept === 'application/vnd.github.sha')
    return ['HEAD', 'main', 'heads/main', 'release/v2'].includes(ref) ? [200, COMMIT] : [422, {}];
  const tree = after(`/api/repos/acme/kit/git/trees/${COMMIT}`);
  if (tree !== undefined && searchParams.has('recursive')) return listing(tree.slice(1));
  const file = repository[after(`/raw/acme/kit/${COMMIT}/`) ?? after('/raw/acme/kit/main/') ?? after('/files/')];
  if (file) return [200, file];
  if (path !== '/hub/api/v1/download') return [404, {}];
  if (searchParams.get('slug') in BLOCKED) return BLOCKED[searchParams.get('slug')];
  if (!searchParams.has('ownerHandle')) return [409, 'Ambiguous'];
  return searchParams.get('slug') === 'hosted'
    ? [200, zip]
    : [200, { sourceRef: 'public-github', repo: 'acme/kit', commit: COMMIT, path: 'skills/charts' }];
}

async function serve() {
  const server = createServer((request, response) => {
    const [status, body, headers] = answer(new URL(request.url, base), request.headers);
    const isJson = typeof body !== 'string' && !Buffer.isBuffer(body);
    response.writeHead(status, { ...headers, ...(isJson && { 'content-type': 'application/json' }) });
    response.end(isJson ? JSON.stringify(body) : body);
  });
  servers.push(server);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${server.address().port}`;
}

beforeAll(async () => {
  zip = await packSkill(CHARTS);
  [base, elsewhere] = [await serve(), await serve()];
});
afterAll(() => {
  for (const server of servers) server.close().closeAllConnections();
});
beforeEach(() => {
  tooBigToList = limited = isPrivate = false;
  tokensSeen = new Set();
  repository = {
    'video.mp4': Buffer.alloc(40 * 2 ** 20),
    'charts.skill': zip,
    'skills/charts/SKILL.md': CHARTS.content,
    ...Object.fromEntries(CHARTS.files.map(({ path, content }) => [`skills/charts/${path}`, content])),
  };
});

const fetchFrom = (url, githubToken) =>
  fetchSkill(url, {
    githubToken,
    allowedNetworks: ['127.0.0.1'],
    hosts: { githubApi: `${base}/api`, githubRaw: `${base}/raw`, clawhub: `${base}/hub`, sitePrefix: `${base}/sites/` },
  });

it.each([
  'https://github.com/acme/kit',
  ' github.com/acme/kit.git\n',
  'https://www.github.com/acme/kit/tree/main/skills/charts/?tab=readme#top',
  'https://github.com/acme/kit/tree/release/v2/skills',
  'https://github.com/acme/kit/blob/main/skills/charts/SKILL.md',
  'https://github.com/acme/kit/blob/main/charts.skill',
  'https://raw.githubusercontent.com/acme/kit/refs/heads/main/skills/charts/SKILL.md',
  'https://skills.sh/acme/kit/charts',
  'https://skills.sh/acme/kit',
  'https://www.skills.sh/site/new.example/packed',
  'https://clawhub.ai/skills-sh/acme/kit/charts',
  'https://clawhub.ai/acme/hosted',
  'https://clawhub.ai/acme/skills/hosted',
  'https://clawhub.ai/acme/skills/on-github',
])('imports from %j', async (url) => {
  expect(await fetchFrom(url)).toEqual(CHARTS);
});

it('imports an archive or a SKILL.md from any server', async () => {
  expect(await fetchFrom(`${base}/files/charts.skill`)).toEqual(CHARTS);
  expect(await fetchFrom(`${base}/files/skills/charts/SKILL.md`)).toEqual({ ...CHARTS, files: [] });
  await expect(fetchSkill(`${base}/files/charts.skill`, { allowedNetworks: [] })).rejects.toThrow(
    'url leads to a private',
  );
});

it("imports a skill that a site publishes, by either version of the site's index", async () => {
  expect(await fetchFrom('https://skills.sh/site/new.example/charts')).toEqual({ ...CHARTS, files: [] });
  expect(await fetchFrom('https://skills.sh/site/old.example/charts')).toEqual({ ...CHARTS, files: [CHARTS.files[0]] });
});

it("shows no page in place of ClawHub's reason", async () => {
  await expect(fetchFrom('https://clawhub.ai/acme/firewalled')).rejects.toThrow(/or hidden it$/);
});

it('imports from a private repository with a token, which goes only to GitHub', async () => {
  isPrivate = true;
  const url = 'https://github.com/acme/kit/tree/main/skills/charts';
  expect(await fetchFrom(url, 'reader')).toEqual(CHARTS);
  expect(await fetchFrom('https://github.com/acme/kit/blob/main/moved.skill', 'reader')).toEqual(CHARTS);
  await expect(fetchFrom(url, 'stranger')).rejects.toThrow('or the token may not read it');
  await expect(fetchFrom(url, 'expired')).rejects.toThrow('github_token was refused by GitHub');
  for (const other of ['https://clawhub.ai/acme/on-github', `${base}/files/charts.skill`])
    await expect(fetchFrom(other, 'reader')).rejects.toThrow('github_token is only for');
  expect([...tokensSeen]).toEqual(['api', 'raw']);
});

it('imports from a repository that is too big to list', async () => {
  tooBigToList = true;
  expect(await fetchFrom('https://github.com/acme/kit/tree/main/skills/charts')).toEqual(CHARTS);
  expect(await fetchFrom('https://skills.sh/acme/kit/charts')).toEqual(CHARTS);
  await expect(fetchFrom('https://github.com/acme/kit')).rejects.toThrow("the skill's own folder");
});

it('imports a skill with as many files as are allowed', async () => {
  for (let n = 0; n < 998; n++) repository[`skills/charts/data/${n}`] = 'x';
  expect((await fetchFrom('https://github.com/acme/kit')).files).toHaveLength(1000);
});

it("finds a skills.sh skill by its name, and prefers the original to a tool's copy", async () => {
  repository['.claude/skills/sql/SKILL.md'] = '---\nname: Acme SQL\n---\ncopy';
  repository['skills/db/sql/SKILL.md'] = '---\nname: Acme SQL\n---\noriginal';
  expect((await fetchFrom('https://skills.sh/acme/kit/acme-sql')).content).toMatch(/original$/);
});

it.each([
  [
    'https://github.com/acme/kit',
    { 'other/SKILL.md': 'x' },
    '2 skills; import one at a time: "other", "skills/charts"',
  ],
  ['https://github.com/acme/kit', { 'skills/charts/a.link': '../../video.mp4' }, 'that leaves'],
  ['https://github.com/acme/kit', { 'SKILL.md': 'x' }, '"video.mp4", which is over the 8 MiB'],
  [
    'https://github.com/acme/kit',
    { 'skills/charts/font': 'version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n' },
    '"font" in Git LFS',
  ],
  ['https://github.com/acme/private', {}, 'A private repository needs a GitHub token'],
  ['https://github.com/acme/kit/tree/gone/skills', {}, 'names no branch'],
  ['https://github.com/acme/kit/tree/main/gone', {}, 'names no folder'],
  ['https://github.com/acme/kit/tree/main/..%2F..%2Fx', {}, 'must not have ".."'],
  ['https://github.com/acme/kit/issues/1', {}, 'must be a GitHub repository'],
  ['https://github.com/acme', {}, 'must name an owner and a repository'],
  ['https://skills.sh/acme/kit/gone', {}, 'not found in its repository'],
  ['https://clawhub.ai/skills/hosted', {}, 'several ClawHub owners'],
  [
    'https://clawhub.ai/acme/flagged',
    {},
    'flagged it as malicious or hidden it. ClawHub says: "Flagged by the scanner."',
  ],
  ['https://clawhub.ai/acme/removed', {}, 'has been removed from ClawHub. ClawHub says: "A moderator took it down."'],
  ['https://clawhub.ai/acme/unscanned', {}, "awaits ClawHub's security scan"],
  ['https://skills.sh/site/new.example/altered', {}, 'does not match the digest'],
  ['https://skills.sh/site/new.example/gone', {}, "not in its site's index"],
  ['https://skills.sh/site/new.example', {}, "one skill's page"],
  ['charts', {}, 'must be an http or https URL'],
])('refuses %s, case %#', async (url, files, message) => {
  Object.assign(repository, files);
  await expect(fetchFrom(url)).rejects.toMatchObject({
    errors: [{ field: 'url', message: expect.stringContaining(message) }],
  });
});

it('says when GitHub is limiting requests', async () => {
  limited = true;
  await expect(fetchFrom('https://github.com/acme/kit')).rejects.toThrow("GitHub is limiting this server's requests");
});

it.each([
  'https://github.com/acme/kit/archive/refs/heads/main.zip',
  'https://github.com/acme/kit/releases/latest/download/a.skill',
  'https://raw.githubusercontent.com/acme/kit/main/SKILL.md?token=x',
  'https://clawhub.ai/api/v1/download?slug=a',
  'https://github.com.example/acme/kit',
])('takes %s as a plain download', (url) => {
  expect(skillSourceOf(url).kind).toBe('direct');
});
