import { run, script, start } from '@retinue/testing';
import { theAgent } from './agent-rows.js';
import {
  admins,
  adminsOnly,
  AGENT_VIEWERS,
  holderAndAdmins,
  holderOnly,
  members,
  others,
  row,
  TASK_MANAGERS,
} from './outcomes.js';
import { unique } from './world.js';

const theRuntime = (w) => ({ runtime_id: w.machine.runtime.id });
const publicRuntime = (w) => ({ runtime_id: w.publicMachine.runtime.id });
const theTask = (w) => ({ task_id: w.task.id });
const endedTask = async (w) => ({ task_id: (await run(w.api, w.agent)).id });
const profile = () => ({ display_name: unique(), protocol_family: 'claude', command_name: 'wrapper' });
const newProfile = async (w) => ({ profile_id: (await w.admin.api.createProfile(profile())).id });
const RUNTIME_MANAGERS = holderAndAdmins('runtime_not_found');
const RUNTIME_USERS = holderOnly('runtime_not_found', 'runtime_private');
const TASK_READERS = { ...TASK_MANAGERS, run: 'ok' };

export const RUN_ROWS = [
  row('listRuntimes', members()),
  row(
    'setRuntimeVisibility',
    holderOnly('runtime_not_found', 'forbidden'),
    (w) => ({ ...publicRuntime(w), visibility: 'public' }),
    'runtime.visibility_changed',
  ),
  row('renameRuntime', RUNTIME_MANAGERS, (w) => ({ ...theRuntime(w), name: unique() }), 'runtime.renamed'),
  row('deleteRuntime', RUNTIME_MANAGERS, async (w) => ({ runtime_id: (await w.spareRuntime()).id }), 'runtime.deleted'),
  row('listDeletedRuntimes', members()),
  row(
    'restoreRuntime',
    { ...RUNTIME_MANAGERS, ...others('runtime_not_found') },
    async (w) => ({ runtime_id: (await w.api.deleteRuntime({ runtime_id: (await w.spareRuntime()).id })).id }),
    'runtime.restored',
  ),
  row('getRuntimeUsage', RUNTIME_MANAGERS, theRuntime),
  row('getRuntimeActivity', RUNTIME_MANAGERS, theRuntime),
  // Admins may choose the model of any agent, so they see the models of a private runtime too.
  row('listRuntimeModels', { ...RUNTIME_USERS, ...admins('ok') }, theRuntime),
  row('listRuntimeModels', members('runtime_not_found'), publicRuntime, undefined, 'of a public runtime'),
  row('listRuntimeSkills', RUNTIME_USERS, theRuntime),

  row('getRunStatistics', members()),
  row('getWorkspaceBudget', members()),
  row('updateWorkspaceBudget', adminsOnly(), () => ({ budget: {} }), 'workspace.budget_changed'),
  row('getAgentSpending', AGENT_VIEWERS, theAgent),

  row('listProfiles', members()),
  row('createProfile', adminsOnly(), profile, 'profile.created'),
  row(
    'updateProfile',
    adminsOnly('profile_not_found'),
    async (w) => ({ ...(await newProfile(w)), enabled: false }),
    'profile.updated',
  ),
  row('deleteProfile', adminsOnly('profile_not_found'), newProfile, 'profile.deleted'),

  row(
    'runAgent',
    { ...AGENT_VIEWERS, ...admins('invocation_not_allowed'), member: 'invocation_not_allowed' },
    (w) => ({ ...theAgent(w), prompt: script() }),
    'task.created',
  ),
  row(
    'checkAgent',
    { ...AGENT_VIEWERS, ...admins('invocation_not_allowed'), member: 'invocation_not_allowed' },
    theAgent,
    'agent.checked',
  ),
  row('listTasks', { ...members(), run: 'ok' }),
  row('getTask', TASK_READERS, theTask),
  row('getTask', { ...TASK_READERS, run: 'task_not_found' }, endedTask, undefined, 'of another conversation'),
  row('listTaskMessages', TASK_READERS, theTask),
  row('getRecap', TASK_READERS, theTask),
  row('getTaskPrompt', TASK_READERS, theTask),
  row('watchTask', TASK_READERS, theTask),
  row(
    'cancelTask',
    TASK_MANAGERS,
    async (w) => ({ task_id: (await start(w.api, w.agent, w.stack.standIns.gate())).id }),
    'task.ended',
  ),
  row('retryTask', { ...TASK_MANAGERS, ...admins('invocation_not_allowed') }, endedTask, 'task.created'),
];
