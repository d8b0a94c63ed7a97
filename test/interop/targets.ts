import { randomUUID } from 'node:crypto';
import { hasBody, OPERATIONS, pathFields, type ApiOperation } from '@retinue/contracts';
import { run, start, type ScriptedModel, type Stack } from '@retinue/testing';
import { brokerTargets, type Remote } from './broker-targets.js';
import { collabTargets } from './collab-targets.js';
import { webhookTargets } from './webhook-targets.js';

type Fields = Record<string, unknown>;

const PASSWORD = 'a password for tests';
const PNG = Buffer.from('89504e470d0a1a0a0000000d49484452', 'hex').toString('base64');
const MCP_SERVER = { command: 'true' };

/**
 * For each operation, the real resources that its requests are aimed at. An operation that removes or spends
 * something gets one of its own, so that neither the order of operations nor the caller's sign-in is at stake.
 */
export async function createTargets(stack: Stack, model: ScriptedModel, skillUrl: string, remote: Remote) {
  const { api, workspaceId } = stack.owner;
  const [machine, spareMachine, revokedMachine] = [
    await stack.startDaemon(),
    await stack.startDaemon(),
    await stack.startDaemon(),
  ];
  const runtime_id = machine.runtime.id;
  const name = (): string => `x${randomUUID().slice(0, 8)}`;

  const newSkill = async () => {
    const { id: skill_id } = await api.createSkill({ name: name(), content: '# Skill' });
    const { id: file_id } = await api.putSkillFile({ skill_id, path: 'notes.md', content: 'Notes' });
    return { skill_id, file_id, hash: (await api.getSkill({ skill_id })).hash };
  };
  const newServer = async () => ({ server_id: (await api.addMcpServer({ name: name(), config: MCP_SERVER })).id });
  const newAgent = async () => {
    const [skill, server] = [await newSkill(), await newServer()];
    const { id: agent_id } = await stack.addAgent(machine, { skill_ids: [skill.skill_id] });
    await api.assignServer({ agent_id, ...server });
    await api.setOwnServer({ agent_id, name: 'own', config: MCP_SERVER });
    return { agent_id, ...skill, ...server };
  };
  const newProfile = async () => {
    const profile = await api.createProfile({ display_name: name(), protocol_family: 'claude', command_name: 'true' });
    return { profile_id: profile.id };
  };
  const agentFile = () => ({
    path: 'agent.md',
    executable: false,
    content: btoa(`---\nretinue: 1\nname: ${name()}\n---\n`),
  });
  const invite = () => api.inviteMember({ email: `${name()}@example.com` });

  // Generated settings never reach the agent that runs.
  const runner = await stack.addAgent(machine);
  const { avatar_url } = await api.setAgentAvatar({ agent_id: runner.id, content: PNG });
  const collab = await collabTargets(stack, runner);
  const webhooks = await webhookTargets(stack);
  const shared = {
    ...webhooks.shared,
    ...collab.shared,
    ...(await newAgent()),
    ...(await newProfile()),
    workspace_id: workspaceId,
    runtime_id,
    revision: 1,
    name: 'own',
    avatar_id: avatar_url.split('/').at(-1),
    task_id: (await run(api, runner, { say: 'Hello' }, { call: 'Read', output: 'text' })).id,
    user_id: (await stack.addPerson()).id,
  };
  const member = await stack.addPerson();
  for (const person of [member, stack.owner]) await person.api.setPassword({ password: PASSWORD });
  const doomed = await api.createWorkspace({ name: name() });
  const { stdout: link } = await stack.host.cli([
    'admin',
    'sign-in-link',
    '--same-person',
    '--email',
    (await stack.addPerson()).email,
  ]);

  const own: Partial<Record<ApiOperation['name'], Fields>> = {
    ...collab.own,
    ...(await brokerTargets(stack, machine, remote)),
    ...webhooks.own,
    acceptInvitation: { code: (await invite()).invite_code },
    addAgentSkills: { skill_ids: [shared.skill_id] },
    addMcpServer: { config: MCP_SERVER },
    applyAgents: { files: [agentFile()], runtime_ids: [runtime_id] },
    planAgents: { files: [agentFile()], runtime_ids: [runtime_id] },
    exportAgents: { ids: runner.id },
    downloadAgents: { ids: runner.id },
    importAgent: { content: `---\nname: ${name()}\n---\nReview.`, runtime_id },
    archiveAgent: await newAgent().then(({ agent_id }) => ({ agent_id })),
    cancelTask: { task_id: (await start(api, runner, { hang: true })).id },
    createAgent: { runtime_id },
    createProfile: { protocol_family: 'claude' },
    deleteProfile: await newProfile(),
    deleteRuntime: { runtime_id: spareMachine.runtime.id },
    restoreRuntime: { runtime_id },
    deleteSkill: { skill_id: (await newSkill()).skill_id },
    deleteSkillFile: await newSkill().then(({ skill_id, file_id }) => ({ skill_id, file_id })),
    deleteWorkspace: { workspace_id: doomed.id, confirm: doomed.slug },
    enrolCloudMachine: { join_token: (await api.createJoinToken({ name: name() })).token },
    getSkillVersion: { hash: (await newSkill()).hash },
    importMcpServers: { config: { mcpServers: { imported: MCP_SERVER } } },
    importSkill: { url: skillUrl, on_conflict: 'rename' },
    // The stand-in has no list of models.
    listRuntimeModels: { runtime_id: (await stack.startDaemon({ model })).runtime.id },
    previewInvitation: { code: (await invite()).invite_code },
    putSkillFile: { content: 'Text' },
    readEnvFile: { content: 'REGION=eu' },
    redeemSignInLink: { code: link.split('#')[1] },
    refreshSkill: { skill_id: (await api.importSkill({ url: skillUrl })).skill!.id },
    removeAgentSkill: await newAgent().then(({ agent_id, skill_id }) => ({ agent_id, skill_id })),
    removeMcpServer: await newServer(),
    removeMember: { user_id: (await stack.addPerson()).id },
    revokeInvitation: { invitation_id: (await invite()).id },
    revokeJoinToken: { token_id: (await api.createJoinToken({ name: name() })).id },
    revokeMachine: { machine_id: revokedMachine.runtime.machine_id },
    revokeToken: { token_id: (await api.createToken({ name: name() })).id },
    runAgent: { agent_id: runner.id },
    setAgentAvatar: { content: PNG },
    setAgentOwner: { owner_id: stack.owner.id },
    setOwnServer: { config: MCP_SERVER },
    setPassword: { current_password: PASSWORD, password: PASSWORD },
    signInWithPassword: { email: member.email, password: PASSWORD },
    switchAgentSkill: await newAgent().then(({ agent_id, skill_id }) => ({ agent_id, skill_id })),
    unassignServer: await newAgent().then(({ agent_id, server_id }) => ({ agent_id, server_id })),
    unsetOwnServer: { agent_id: (await newAgent()).agent_id },
  };

  const targets = OPERATIONS.map((operation) => {
    const given = own[operation.name as ApiOperation['name']] ?? {};
    const inPath = pathFields(operation);
    const path = inPath.map((field) => {
      const value = given[field] ?? (shared as Fields)[field];
      if (value === undefined) throw new Error(`${operation.name} needs a real ${field}. Add one in targets.ts.`);
      return [field, value];
    });
    const rest = Object.fromEntries(Object.entries(given).filter(([field]) => !inPath.includes(field)));
    const [body, query] = hasBody(operation) ? [rest, {}] : [{}, rest];
    return [operation.name, { path: Object.fromEntries(path), body, query }];
  });
  return Object.fromEntries(targets) as Fields;
}
