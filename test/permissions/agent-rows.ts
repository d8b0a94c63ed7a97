import { simulateMachine } from '@retinue/testing';
import {
  admins,
  adminsOnly,
  AGENT_MANAGERS,
  AGENT_VIEWERS,
  holderAndAdmins,
  holderOnly,
  members,
  row,
} from './outcomes.js';
import { PNG, SERVER, skillText, unique } from './world.js';

export const theAgent = (w) => ({ agent_id: w.agent.id });
const newAgent = async (w, fields, machine) => ({ agent_id: (await w.newAgent(fields, machine)).id });
const draftOn = (machine) => ({ name: unique(), runtime_id: machine.runtime.id });
const theSkill = (w) => ({ skill_id: w.skill.id });
const newSkill = async (w) => ({ skill_id: (await w.newSkill()).id });
const newServer = async (w) => ({ server_id: (await w.newServer()).id });
const boundSkill = async (w) => ({ ...(await newAgent(w, { skill_ids: [w.skill.id] })), ...theSkill(w) });
const SKILL_EDITORS = holderAndAdmins('skill_not_found');

async function archived(w, machine) {
  const agent = await newAgent(w, {}, machine);
  await w.api.archiveAgent(agent);
  return agent;
}

async function revised(w) {
  const agent = await newAgent(w);
  await w.api.updateAgent({ ...agent, instructions: 'Changed.' });
  return { ...agent, revision: 1 };
}

async function assigned(w) {
  const assignment = { ...(await newAgent(w)), server_id: w.server.id };
  await w.api.assignServer(assignment);
  return assignment;
}

const upload = (name) => ({ file: Buffer.from(skillText(name)).toString('base64'), file_name: 'SKILL.md' });

/** The admin's variable was set for the holder's machine, and the holder then adds someone else's. */
async function withWaitingSecrets(w) {
  w.othersRuntime ??= simulateMachine(w.stack, { claude: [] }, w.granted).then(({ runtimes }) =>
    w.granted.api.setRuntimeVisibility({ runtime_id: runtimes.claude.id, visibility: 'public' }),
  );
  const { id: agent_id } = await w.newAgent();
  await w.admin.api.setAgentEnv({ agent_id, custom_env: { KEY: unique() } });
  await w.api.updateAgent({ agent_id, fallback_runtimes: [{ runtime_id: (await w.othersRuntime).id }] });
  return { agent_id };
}

export const AGENT_ROWS = [
  row('listAgents', members()),
  row('getAgent', AGENT_VIEWERS, theAgent),
  row('createAgent', holderOnly('runtime_not_found', 'runtime_private'), (w) => draftOn(w.machine), 'agent.created'),
  row(
    'createAgent',
    members('runtime_not_found'),
    (w) => draftOn(w.publicMachine),
    'agent.created',
    'on a public runtime',
  ),
  row(
    'createAgent',
    adminsOnly('runtime_not_found'),
    (w) => ({ ...draftOn(w.publicMachine), custom_env: { KEY: 'value' } }),
    'agent.created',
    'with variables',
  ),
  row(
    'copyAgent',
    { ...AGENT_VIEWERS, ...admins('runtime_private'), granted: 'runtime_private' },
    theAgent,
    'agent.created',
  ),
  row('copyAgent', AGENT_VIEWERS, (w) => newAgent(w, {}, w.publicMachine), 'agent.created', 'on a public runtime'),
  row('updateAgent', AGENT_MANAGERS, (w) => ({ ...theAgent(w), description: unique() }), 'agent.updated'),
  row(
    'updateAgent',
    { ...AGENT_MANAGERS, ...admins('forbidden') },
    async (w) => ({ ...(await newAgent(w)), permission_mode: 'private' }),
    'agent.access_changed',
    'of Access',
  ),
  row(
    'updateAgent',
    { ...AGENT_MANAGERS, ...admins('runtime_private') },
    async (w) => ({ ...(await newAgent(w, {}, w.publicMachine)), runtime_id: w.machine.runtime.id }),
    'agent.updated',
    'onto a private runtime',
  ),
  row('archiveAgent', AGENT_MANAGERS, (w) => newAgent(w), 'agent.archived'),
  row('restoreAgent', { ...AGENT_MANAGERS, ...admins('runtime_private') }, (w) => archived(w), 'agent.restored'),
  row('restoreAgent', AGENT_MANAGERS, (w) => archived(w, w.publicMachine), 'agent.restored', 'on a public runtime'),
  row('setAgentAvatar', AGENT_MANAGERS, async (w) => ({ ...(await newAgent(w)), content: PNG }), 'agent.updated'),
  row('getAvatar', members('file_not_found'), (w) => ({ avatar_id: w.avatarId })),
  row('getAgentEnv', adminsOnly('agent_not_found'), theAgent, 'agent.env_unlocked'),
  row(
    'setAgentEnv',
    adminsOnly('agent_not_found'),
    (w) => ({ ...theAgent(w), custom_env: { KEY: unique() } }),
    'agent.env_changed',
  ),
  row('listWaitingSecrets', members()),
  row('approveSecrets', adminsOnly('agent_not_found'), withWaitingSecrets, 'agent.secrets_approved'),
  row('listRevisions', AGENT_MANAGERS, theAgent),
  row('diffRevisions', AGENT_MANAGERS, (w) => ({ ...theAgent(w), revision: 1 })),
  row('rollBackAgent', AGENT_MANAGERS, revised, 'agent.updated'),

  row('listSkills', members()),
  row('getSkill', members('skill_not_found'), theSkill),
  row('getSkillFile', members('skill_not_found'), (w) => ({ ...theSkill(w), file_id: w.file.id })),
  row('getSkillVersion', { ...members('skill_not_found'), run: 'ok' }, (w) => ({ hash: w.skill.hash })),
  row(
    'getSkillVersion',
    { ...members('skill_not_found'), run: 'skill_not_found' },
    async (w) => ({ hash: (await w.newSkill()).hash }),
    undefined,
    'that the run was not given',
  ),
  row('createSkill', members(), () => ({ name: unique(), content: 'Review.' }), 'skill.created'),
  row('updateSkill', SKILL_EDITORS, async (w) => ({ ...(await newSkill(w)), content: 'Changed.' }), 'skill.updated'),
  row('deleteSkill', SKILL_EDITORS, newSkill, 'skill.deleted'),
  row(
    'putSkillFile',
    SKILL_EDITORS,
    async (w) => ({ ...(await newSkill(w)), path: 'notes.md', content: 'Notes.' }),
    'skill.updated',
  ),
  row(
    'deleteSkillFile',
    SKILL_EDITORS,
    async (w) => {
      const { skill_id, id } = await w.newSkillFile(await w.newSkill());
      return { skill_id, file_id: id };
    },
    'skill.updated',
  ),
  row('importSkill', members(), (w) => ({ url: w.skillUrl() }), 'skill.created'),
  row(
    'importSkill',
    holderOnly('ok', 'forbidden'),
    async (w) => ({ ...upload((await w.newSkill()).name), on_conflict: 'overwrite' }),
    'skill.updated',
    'over a skill',
  ),
  row(
    'importSkill',
    holderOnly('runtime_not_found', 'forbidden'),
    (w) => ({ runtime_id: w.publicMachine.runtime.id, runtime_skill: w.newMachineSkill() }),
    'skill.created',
    'from a runtime',
  ),
  row(
    'refreshSkill',
    SKILL_EDITORS,
    async (w) => ({ skill_id: (await w.api.importSkill({ url: w.skillUrl() })).skill.id }),
    'skill.updated',
  ),
  // A skill from another workspace is refused as input, before the agent is looked for.
  row(
    'addAgentSkills',
    { ...AGENT_MANAGERS, outsiderAtHome: 'invalid_input' },
    async (w) => ({ ...(await newAgent(w)), skill_ids: [w.skill.id] }),
    'agent.updated',
  ),
  row('switchAgentSkill', AGENT_MANAGERS, async (w) => ({ ...(await boundSkill(w)), enabled: false }), 'agent.updated'),
  row('removeAgentSkill', AGENT_MANAGERS, boundSkill, 'agent.updated'),

  row('listMcpServers', members()),
  row('addMcpServer', adminsOnly(), () => ({ name: unique(), config: SERVER }), 'mcp_server.added'),
  row('importMcpServers', adminsOnly(), () => ({ config: { mcpServers: { [unique()]: SERVER } } }), 'mcp_server.added'),
  row(
    'updateMcpServer',
    adminsOnly('mcp_server_not_found'),
    async (w) => ({ ...(await newServer(w)), name: unique() }),
    'mcp_server.updated',
  ),
  row('removeMcpServer', adminsOnly('mcp_server_not_found'), newServer, 'mcp_server.removed'),
  row('listAssignedServers', AGENT_VIEWERS, theAgent),
  row(
    'assignServer',
    AGENT_MANAGERS,
    async (w) => ({ ...(await newAgent(w)), server_id: w.server.id }),
    'agent.mcp_assignment_changed',
  ),
  row(
    'switchAssignment',
    AGENT_MANAGERS,
    async (w) => ({ ...(await assigned(w)), enabled: false }),
    'agent.mcp_assignment_changed',
  ),
  row('unassignServer', AGENT_MANAGERS, assigned, 'agent.mcp_assignment_changed'),
  row('getEffectiveServers', AGENT_VIEWERS, theAgent),
  row(
    'setOwnServer',
    AGENT_MANAGERS,
    async (w) => ({ ...(await newAgent(w)), name: 'docs', config: SERVER }),
    'agent.mcp_changed',
  ),
  row(
    'unsetOwnServer',
    AGENT_MANAGERS,
    async (w) => ({ ...(await newAgent(w, { mcp_config: { mcpServers: { docs: SERVER } } })), name: 'docs' }),
    'agent.mcp_changed',
  ),
  row('unlockOwnServers', adminsOnly('agent_not_found'), theAgent, 'agent.mcp_unlocked'),
];
