import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { kindOf } from '@retinue/contracts';
import { GrpcClient, reached, simulateMachine, Stack, start } from '@retinue/testing';

export const PASSWORD = 'a long enough password';
export const PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';
export const SERVER = { type: 'http', url: 'https://mcp.example.com/mcp' };

export const unique = () => `n${randomUUID().slice(0, 13)}`;
export const newEmail = () => `${unique()}@example.com`;
export const skillText = (name) => `---\nname: ${name}\ndescription: Reviews code.\n---\nRevision ${unique()}.\n`;

async function firstOf(items) {
  for await (const item of items) return item;
  throw new Error('The stream was empty.');
}

/**
 * A workspace with one of everything, and every kind of caller. `holder` is a plain member who owns the agent, its
 * private runtime and machine, the skill and the running task.
 */
export class World {
  constructor(stack) {
    this.stack = stack;
  }

  static async start(env = {}) {
    const world = new World(await Stack.start({ env: { RETINUE_FETCH_ALLOWED_NETWORKS: '127.0.0.1', ...env } }));
    try {
      await world.populate(env);
    } catch (error) {
      await world.stop();
      throw error;
    }
    return world;
  }

  async populate(env) {
    const { stack } = this;
    this.grpc = new GrpcClient(stack.grpcAddress);
    this.nats = await stack.nats();
    this.site = createServer(({ url }, response) => response.end(skillText(url.split('/')[1])));
    await once(this.site.listen(0, '127.0.0.1'), 'listening');

    const [holder, granted, member] = [await stack.addPerson(), await stack.addPerson(), await stack.addPerson()];
    const [admin, outsider] = [await stack.addPerson('admin'), await stack.addOutsider()];
    Object.assign(this, { owner: stack.owner, holder, granted, member, admin, outsider, api: holder.api });
    this.workspaceId = stack.owner.workspaceId;

    this.toolConfig = join(stack.standIns.directory, 'claude');
    const daemon = () => stack.startDaemon({ owner: holder, env: { ...env, CLAUDE_CONFIG_DIR: this.toolConfig } });
    [this.machine, this.publicMachine] = await Promise.all([daemon(), daemon()]);
    await this.api.setRuntimeVisibility({ runtime_id: this.publicMachine.runtime.id, visibility: 'public' });

    this.skill = await this.newSkill();
    this.file = await this.newSkillFile(this.skill);
    this.skill = await this.api.getSkill({ skill_id: this.skill.id });
    this.server = await this.newServer();
    this.agent = await this.newAgent({ skill_ids: [this.skill.id] });
    const { avatar_url } = await this.api.setAgentAvatar({ agent_id: this.agent.id, content: PNG });
    this.avatarId = avatar_url.split('/').at(-1);

    const dispatches = this.nats.subscribe('dispatch.*.run');
    await this.nats.flush();
    this.task = await start(this.api, this.agent, { say: 'Working.' }, stack.standIns.gate());
    const { token } = (await firstOf(dispatches)).json();
    await reached(this.api, this.task, 'running');

    const { workspaceId } = this;
    this.callers = {
      holder,
      admin,
      owner: stack.owner,
      granted,
      member,
      outsider: { ...outsider, workspaceId },
      // Names their own workspace, with the ids of things in ours.
      outsiderAtHome: outsider,
      run: { token, workspaceId },
      machine: { token: this.machine.profile.enrolment().credentials, workspaceId },
      nobody: { workspaceId },
    };
  }

  /** Resolves to the reply, or to a stream's first item, with `ok` or the error's code. */
  async call(transport, operation, fields, { token, workspaceId }) {
    const input = operation.path.includes('{workspace_id}') ? { workspace_id: workspaceId, ...fields } : fields;
    const isStream = operation.kind === 'stream';
    try {
      const answer =
        transport === 'REST'
          ? this.stack.client(token)[operation.name](input)
          : this.grpc[isStream ? 'stream' : 'call'](operation, input, token);
      return { code: 'ok', reply: await (isStream ? firstOf(answer) : answer) };
    } catch (error) {
      const code = error.metadata?.get('retinue-error-code')[0] ?? error.code;
      if (!code) throw error;
      if (transport === 'gRPC' && error.code !== kindOf(code).grpc) throw error;
      return { code, reply: error.message };
    }
  }

  newAgent(fields = {}, machine = this.machine) {
    const invocation_targets = [{ target_type: 'member', target_id: this.granted.id }];
    return this.stack.addAgent(machine, { permission_mode: 'public_to', invocation_targets, ...fields }, this.holder);
  }

  newSkill() {
    const name = unique();
    return this.api.createSkill({ name, content: skillText(name) });
  }

  newSkillFile({ id }) {
    return this.api.putSkillFile({ skill_id: id, path: `${unique()}.md`, content: 'Notes.' });
  }

  skillUrl() {
    return `http://127.0.0.1:${this.site.address().port}/${unique()}/SKILL.md`;
  }

  /** Puts a skill in the tool's own folder on the machines, and returns its name. */
  newMachineSkill() {
    const name = unique();
    const folder = join(this.toolConfig, 'skills', name);
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, 'SKILL.md'), skillText(name));
    return name;
  }

  newServer() {
    return this.admin.api.addMcpServer({ name: unique(), config: SERVER });
  }

  /** A daemon that starts again registers a runtime that was deleted. */
  async spareRuntime() {
    return (await simulateMachine(this.stack, { claude: [] }, this.holder)).runtimes.claude;
  }

  close() {
    this.grpc?.close();
    this.site?.close();
    this.service?.stop();
  }

  stop() {
    this.close();
    return this.stack.stop();
  }
}
