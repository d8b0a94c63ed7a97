import { outcome, ScriptedModel } from '@retinue/testing';

/** A machine with the rig's tool and a model of its own, and all that a case needs in order to use them. */
export async function setUp(stack, rig) {
  const { tool, profile } = rig;
  const { api } = stack.owner;
  const model = await ScriptedModel.start();
  // A tool retries a rate limit for minutes, as it should. Here it is given up on sooner.
  const machine = stack.addMachine({ model, provider: tool.id, env: { RETINUE_AGENT_RETRY_WATCHDOG: '3s' } });
  if (profile) {
    await api.createProfile({ display_name: tool.label, protocol_family: tool.id, command_name: profile.join(' ') });
    await machine.cli(['runtime', 'profile', 'allow', tool.label]);
  }
  await machine.startDaemon();
  await machine.untilRuntimeIs('online', api);
  return {
    tool,
    rig,
    stack,
    model,
    machine,
    api,
    addAgent: (fields) => stack.addAgent(machine, { model: rig.model, ...fields }),
    ask: async (agent, prompt, conversation) => {
      const task = await outcome(api, await api.runAgent({ agent_id: agent.id, prompt, conversation }));
      if (task.status !== 'completed') throw new Error(`The run ended as ${task.failure_reason}: ${task.error}`);
      return task;
    },
    sessionOf: async ({ id }) =>
      (await stack.sql('SELECT session_id FROM run_scheduler.tasks WHERE id = $1', [id]))[0].session_id,
    stop: () => Promise.all([machine.daemon.stop(), model.stop()]),
  };
}
