import { fieldsOf, OPERATIONS, withNested } from '@retinue/contracts';
import { findProgram, sibling } from '@retinue/system-packages';
import { GrpcClient } from '@retinue/testing';
import { execa } from 'execa';
import { EVERYONE, to, unique, useTeam } from '../collab/set-up.js';

const team = useTeam();
const WRITES = OPERATIONS.filter(({ runToken, method }) => runToken && method !== 'GET');
const SECRETS = { variable: 'variable7Qx2Lm9Vt4Rk', header: 'header3Zp8Nc5Wd1Hy', argument: 'argument6Bf4Js0Gu7Te' };
const PLAIN = 'plain5Ka9Xo2Ci8Mw';
const REPOSITORY = '/srv/shop.git';

/** What each operation needs besides its text. One that is missing here and needs something fails the test. */
const TARGETS = {
  createIssue: () => ({ repository_url: REPOSITORY }),
  updateIssue: async (run) => ({
    issue_id: (await run.api.createIssue({ title: 'Mine' })).id,
    repository_url: REPOSITORY,
  }),
  addComment: (run) => ({ issue_id: run.issueId }),
  deleteComment: async (run) => ({ comment_id: (await run.comment('Mine.')).id }),
  recordSquadActivity: (run) => ({ issue_id: run.issueId, outcome: 'action' }),
};

let grpc;
beforeAll(async () => {
  grpc = new GrpcClient(team.stack.grpcAddress);
  await team.admin.api.addRepository({ url: REPOSITORY });
});
afterAll(() => grpc?.close());

/** Starts a run as a squad's leader, which may call every operation that any run may. */
async function runWith(custom_env) {
  const mcpServers = {
    remote: {
      type: 'http',
      url: 'https://mcp.example.com/mcp',
      headers: { Authorization: `Bearer ${SECRETS.header}` },
    },
    local: { command: 'serve', args: ['--password', SECRETS.argument] },
  };
  const agent = await team.agent({ ...EVERYONE, mcp_config: { mcpServers } });
  await team.admin.api.setAgentEnv({ agent_id: agent.id, custom_env });
  const squad = await team.api.createSquad({ name: unique(), leader_id: agent.id });
  return team.take(await team.issue(to(squad, 'squad')));
}

async function database() {
  const pgDump = sibling(findProgram('postgres'), 'pg_dump');
  return (await execa(pgDump.path, [team.stack.address.stores.RETINUE_DATABASE_URL], { env: pgDump.env })).stdout;
}

const textFieldsOf = ({ input, path }) =>
  [...fieldsOf(input).values()].filter(
    ({ name, type }) => type.kind === 'text' && !type.isReference && !path.includes(`{${name}}`),
  );

it('lets a run write only the kinds of field that are masked, or that hold no text', () => {
  const fields = withNested(WRITES.map(({ input }) => input)).flatMap((input) => [...fieldsOf(input).values()]);
  const unmasked = fields.filter(({ type }) => ['bytes', 'json', 'object', 'map'].includes((type.of ?? type).kind));

  expect(fields.length).toBeGreaterThan(0);
  expect(unmasked.map(({ name }) => name)).toEqual([]);
});

it('stores no secret that a run puts in any text of any operation, over REST or gRPC', async () => {
  const run = await runWith({ DEMO_TOKEN: SECRETS.variable });
  const secrets = [...Object.values(SECRETS), run.token, btoa(run.token).replace(/=+$/, '')];
  const transports = {
    REST: (operation, input) => run.api[operation.name](input),
    gRPC: (operation, input) => grpc.call(operation, { workspace_id: run.workspace_id, ...input }, run.token),
  };
  const replies = [];

  for (const operation of WRITES) {
    for (const [transport, send] of Object.entries(transports)) {
      const text = `${PLAIN}-${operation.name}-${transport} ${secrets.join(' ')}`;
      // A branch's name can hold neither a space nor a mask, so it has a test of its own.
      const names = textFieldsOf(operation).flatMap(({ name }) => (name === 'repository_ref' ? [] : name));
      const texts = Object.fromEntries(names.map((name) => [name, text]));
      replies.push(await send(operation, { ...texts, ...(await TARGETS[operation.name]?.(run)) }));
    }
  }

  const stored = await database();
  expect(secrets.filter((secret) => `${stored}${JSON.stringify(replies)}`.includes(secret))).toEqual([]);
  for (const name of ['createIssue', 'updateIssue', 'addComment', 'recordSquadActivity'])
    expect(stored).toContain(`${PLAIN}-${name}-gRPC${' [masked]'.repeat(secrets.length)}`);
});

it('refuses a secret where a mask cannot stand in for it', async () => {
  const run = await runWith({ DEMO_TOKEN: SECRETS.variable });
  const issue = { title: 'Branch', repository_url: REPOSITORY, repository_ref: `fix-${SECRETS.variable}` };

  await expect(run.api.createIssue(issue)).rejects.toThrow(/repository_ref/);
});

it('masks what the run was given, though the variable has changed since, and forgets it when the run ends', async () => {
  const run = await runWith({ DEMO_TOKEN: SECRETS.variable });
  await team.admin.api.setAgentEnv({ agent_id: run.agent_id, custom_env: {} });

  expect((await run.comment(`The token is ${SECRETS.variable}.`)).content).toBe('The token is [masked].');
  await run.finish();
  const kept = await team.stack.sql('SELECT sealed_secrets FROM run_scheduler.tasks WHERE id = $1', [run.id]);
  expect(kept).toEqual([{ sealed_secrets: null }]);
});

it('lets a run name an issue, a status or a repository that one of its variables holds', async () => {
  const { id } = await team.issue();
  const run = await runWith({ EPIC: id, FIRST_STATUS: 'in_review', REPOSITORY });
  const made = await run.api.createIssue({
    title: 'Part',
    parent_issue_id: id,
    status: 'in_review',
    repository_url: REPOSITORY,
  });

  expect(made).toMatchObject({ parent_issue_id: id, status: 'in_review', repository_url: REPOSITORY });
  expect(await run.api.addComment({ issue_id: id, content: 'Begun.' })).toMatchObject({ issue_id: id });
});
