/** A workspace with something on every page. Its machines are simulated, and its runs are played back. */
import { at, EVERYONE, Team, to } from '../collab/set-up.js';

const MODELS = [
  { id: 'sonnet', label: 'Sonnet', thinking_levels: ['low', 'medium', 'high'], service_tiers: [] },
  { id: 'opus', label: 'Opus', thinking_levels: ['low', 'medium', 'high'], service_tiers: [] },
];
const REPOSITORY = 'git@example.com:shop/storefront.git';

const AGENTS = [
  ['Frontend Reviewer', '🦉', 'Reviews pull requests for correctness and accessibility'],
  ['Bug Fixer', '🔧', 'Reproduces a bug, adds a failing test, and fixes it'],
  ['Release Lead', '🧭', 'Splits a release into tasks and hands them out'],
  ['Test Writer', '🧪', 'Covers changed code with tests'],
  ['Docs Writer', '📝', 'Keeps the manual in step with the code'],
  ['Dependency Updater', '🐝', 'Updates packages and reads their changelogs'],
];
const ISSUES = [
  ['Search forgets its filters after going back', 'todo', 'medium', 3],
  ['Document the refund webhook', 'in_review', 'low', 4],
  ['Update the date library', 'done', 'none', 5],
  ['Product images shift the layout while loading', 'in_progress', 'high', 0],
  ['Payment retries can charge twice', 'blocked', 'urgent', 1],
  ['Offer saved addresses at checkout', 'backlog', 'medium'],
  ['Prepare the spring release', 'todo', 'high', 2],
];
const ANSWER = `The total was rounded **per line**, so three items at 3.335 came to a cent too much.

- \`total()\` now adds exact amounts and rounds once
- A test covers the three-item cart

| Cart | Before | After |
| --- | --- | --- |
| 3 × 3.335 | 10.02 | 10.01 |`;

const step = (tool, input, output, is_error) => [
  { message: { type: 'tool_use', tool, call_id: tool, input } },
  { message: { type: 'tool_result', call_id: tool, output, is_error } },
];
const WORK = [
  { message: { type: 'thinking', content: 'The difference is one cent, which points to rounding.' } },
  { message: { type: 'text', content: 'I will reproduce this first.' } },
  ...step('Bash', { command: 'npm test -- cart' }, 'FAIL cart.spec.ts\nExpected 10.01, received 10.02', true),
  ...step('Read', { file_path: 'src/cart/total.ts' }, 'export function total(lines) {…}'),
  ...step(
    'Edit',
    {
      file_path: 'src/cart/total.ts',
      old_string: 'export function total(lines: Line[]) {\n  return sum(lines.map((line) => round(line.price)));\n}',
      new_string: 'export function total(lines: Line[]) {\n  return round(sum(lines.map((line) => line.price)));\n}',
    },
    'The file has been updated.',
  ),
];
const usage = (scale) => [
  {
    model: 'sonnet',
    input_tokens: 8_400 * scale,
    output_tokens: 1_130 * scale,
    cache_read_tokens: 52_000,
    cache_write_tokens: 3_100,
  },
];

async function join(stack, name, role) {
  const { invite_code } = await stack.owner.api.inviteMember({ email: `${role}@example.com`, role });
  return stack.personFrom(await stack.client().acceptInvitation({ code: invite_code, name }));
}

export async function sampleWorkspace(stack) {
  const { owner } = stack;
  const { api } = owner;
  const [admin, member] = [await join(stack, 'Admin', 'admin'), await join(stack, 'Member', 'member')];
  owner.email = 'owner@example.com';
  await stack.sql(`UPDATE access.users SET name = 'Owner', email = $2 WHERE id = $1`, [owner.id, owner.email]);
  await api.updateWorkspace({ name: 'Storefront', issue_prefix: 'SHOP' });
  await api.inviteMember({ email: 'guest@example.com' });
  await api.addRepository({ url: REPOSITORY, description: 'The web shop' });

  const team = Object.assign(new Team(), { stack, api, ann: owner, nats: await stack.nats() });
  const runtimes = await team.addMachine(owner, { claude: MODELS, codex: MODELS, copilot: [], qwenpaw: [] });
  await team.addMachine(admin, { claude: MODELS });
  const runtime = runtimes.claude;
  await api.setRuntimeVisibility({ runtime_id: runtime.id, visibility: 'public' });

  const skill = await api.createSkill({
    name: 'review-checklist',
    description: 'What to check in a pull request, in order.',
    content: '# Review checklist\n\n1. Read the tests first.\n2. Check keyboard use.\n',
  });
  await api.putSkillFile({ skill_id: skill.id, path: 'references/accessibility.md', content: '# Accessibility\n' });
  await api.createSkill({ name: 'release-notes', description: 'Turns merged changes into release notes.' });
  const agents = [];
  for (const [index, [name, emoji, description]] of AGENTS.entries()) {
    const runtime_id = (index % 3 === 2 ? runtimes.codex : runtime).id;
    const access = index < 5 && EVERYONE;
    agents.push(
      await api.createAgent({
        name,
        description,
        avatar_url: `emoji:${emoji}`,
        runtime_id,
        instructions: 'Read the diff first.\nBe brief.',
        skill_ids: [skill.id],
        ...access,
      }),
    );
  }
  const [reviewer, fixer, lead] = agents;
  const agent_id = reviewer.id;
  await api.setAgentEnv({
    agent_id,
    custom_env: { PREVIEW_URL: 'https://preview.example.com', API_KEY: 'sample-key' },
  });
  for (const name of ['tracker', 'browser', 'metrics']) {
    const { id: server_id } = await api.addMcpServer({ name, config: { url: `https://example.com/${name}` } });
    if (name !== 'metrics') await api.assignServer({ agent_id, server_id });
  }
  await api.setOwnServer({ agent_id, name: 'browser', config: { command: 'npx', args: ['browser-server'] } });
  await api.updateAgent({
    agent_id,
    model: 'sonnet',
    custom_args: ['--max-turns', '40'],
    instructions: 'Read the diff and its tests first.\nCheck keyboard use.\nBe brief.',
    conversation_starters: [
      { label: 'Review a pull request', prompt: 'Review the oldest open pull request.' },
      { label: 'Check accessibility', prompt: 'Check the checkout page for keyboard traps.' },
    ],
  });
  const squad = await api.createSquad({
    name: 'Release crew',
    description: 'Takes a release from plan to notes',
    leader_id: lead.id,
    avatar_url: 'emoji:🚀',
  });
  await api.addSquadMember({ squad_id: squad.id, member_id: fixer.id, role: 'Fixes what the tests find' });

  for (let index = 0; index < 48; index += 1) {
    const run = await team.take(
      await api.runAgent({ agent_id: agents[(index * index + (index >> 2)) % 6].id, prompt: ISSUES[index % 7][0] }),
    );
    const failure = index % 9 === 4 && {
      status: 'failed',
      failure_reason: 'agent_error.provider_quota_limit',
      error: 'The quota is used up.',
    };
    await run.report({ ended: { status: 'completed', result: 'Done.', usage: usage(1 + (index % 5)), ...failure } });
    await stack.sql(
      `UPDATE run_scheduler.tasks SET created_at = created_at - $2::interval, dispatched_at = dispatched_at - $2::interval,
         started_at = started_at - $2::interval, completed_at = completed_at - $2::interval + $3::interval WHERE id = $1`,
      [run.id, `${Math.round((48 - index) ** 2 / 3.5) + 1} hours`, `${20 + ((index * 37) % 200)} seconds`],
    );
  }
  for (const [title, status, priority, index] of ISSUES)
    await api.createIssue({ title, status, priority, no_start: true, ...(index !== undefined && to(agents[index])) });

  const issue = await member.api.createIssue({
    title: 'The cart total is one cent off',
    description: 'With three items at `3.335` the cart shows 10.02, and the invoice 10.01.',
    priority: 'high',
    status: 'in_review',
    repository_url: REPOSITORY,
    ...to(fixer),
  });
  const run = await team.take(issue);
  await run.report(...WORK);
  await run.say(ANSWER);
  await run.report({ ended: { status: 'completed', result: ANSWER, usage: usage(2) } });
  const answer = await team.posted(issue, 'rounded');
  const review = await team.take(await team.comment(issue, `${at(reviewer)} please review this.`, { parent: answer }));
  await review.say('The change is small. I am checking the other callers of `round`.');
  await review.report({ message: { type: 'tool_use', tool: 'Grep', call_id: 'open', input: { pattern: 'round(' } } });

  const chat = await api.createChat({ agent_id: fixer.id });
  await (
    await team.take(await api.sendChatMessage({ chat_id: chat.id, content: 'Why was the cart total off?' }))
  ).finish(ANSWER);
  const draft = await api.createDraft({ runtime_id: runtime.id });
  const drafted = {
    name: 'Changelog Writer',
    description: 'Writes the weekly changelog',
    instructions: 'List what changed for users.\nLeave out internal work.',
  };
  await (
    await team.take(await api.askBuilder({ draft_id: draft.id, content: 'An agent that writes our weekly changelog.' }))
  ).finish(
    `Here is a first draft. Who reads the changelog: customers, or your own team?\n<agent_draft>${JSON.stringify(drafted)}</agent_draft>`,
  );

  const webhook = await api.createWebhook({
    name: 'Deploy bot',
    url: `${stack.url}/api/v1/no-receiver`,
    events: ['skill.*', 'member.joined'],
  });
  await api.testWebhook({ webhook_id: webhook.id });

  const agent = `agents/${agent_id}`;
  const pages = [
    '',
    'issues',
    'issues?view=board',
    `issues/${issue.identifier}`,
    'chat',
    `chat?agent=${agent_id}`,
    `chat/${chat.id}`,
    'runs',
    `runs/${run.id}`,
    'agents',
    'agents/new',
    `agents/new?runtime=${runtime.id}`,
    `agents/new?draft=${draft.id}`,
    `agents/new?created=${agent_id}`,
    ...['', '/runs', '/instructions', '/skills', '/mcp', '/integrations', '/revisions', '/settings'].map(
      (tab) => agent + tab,
    ),
    ...['runtime', 'fallbacks', 'budget', 'access', 'network', 'concurrency', 'variables', 'arguments'].map(
      (section) => `${agent}/settings?section=${section}`,
    ),
    'squads',
    `squads/${squad.id}`,
    'skills',
    `skills/${skill.id}`,
    'runtimes',
    'settings/webhooks',
    `settings/webhooks?webhook=${webhook.id}`,
    ...['', '/members', '/mcp', '/repositories', '/budget', '/audit', '/account', '/tokens'].map(
      (page) => `settings${page}`,
    ),
  ];
  return { team, admin, member, runtimes, agents, issue, run, pages };
}
