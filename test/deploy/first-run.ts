/** What an operator does after deploying, by docs/deploying.md and with the image's own `retinue`. */
import { claudeRig } from '@retinue/harnesses/rigs/everyday';
import { until } from '@retinue/flow';
import type { Runtime, Task } from '@retinue/contracts';
import { ScriptedModel } from '@retinue/testing/scripted-model';
import { Container, directoryOf, runContainer, type ContainerSpec } from './container.js';
import { forward, PUBLIC_ADDRESS } from './network.js';

/** A model on "the internet", and the variables that point Claude Code at it with its telemetry and updates off. */
export async function publicModel() {
  const model = await ScriptedModel.start();
  const close = await forward([PUBLIC_ADDRESS, 8080], ['127.0.0.1', Number(new URL(model.url).port)]);
  const { env } = claudeRig.configure(`http://${PUBLIC_ADDRESS}:8080`);
  return { model, env: env!, stop: () => model.stop().finally(close) };
}

/** A pattern that finds the text, and that the command which holds it does not match. */
const disguised = (text: string): string => `${text.slice(0, -1)}[${text.at(-1)}]`;

export class Laptop {
  private readonly spec: ContainerSpec;

  constructor({ mounts = [], ...reach }: Partial<ContainerSpec> = {}) {
    const own = ['/data', '/tmp'].map((target) => ({ source: directoryOf(), target }));
    this.spec = {
      name: 'laptop',
      image: 'retinue-daemon',
      names: [],
      unmaskedProc: true,
      ...reach,
      mounts: [...own, ...mounts],
    };
  }

  retinue(...args: string[]): Promise<string> {
    return runContainer({ ...this.spec, command: ['retinue', ...args] });
  }

  async json<Reply>(...args: string[]): Promise<Reply> {
    return JSON.parse(await this.retinue(...args, '--output', 'json')) as Reply;
  }

  async reachesServer(url: string): Promise<boolean> {
    const script = 'fetch(process.argv[1]).then(({ ok }) => console.log(ok), () => undefined)';
    return (await runContainer({ ...this.spec, command: ['node', '-e', script, url] })) === 'true';
  }

  startDaemon(): Container {
    return new Container(this.spec);
  }

  async joinToken(): Promise<string> {
    return (await this.json<{ token: string }>('machine', 'join-token', 'create', '--name', 'pool')).token;
  }

  onlineClaudeOf(device: string): Promise<Runtime> {
    const isIt = ({ provider, status, name }: Runtime) =>
      provider === 'claude' && status === 'online' && name.includes(device);
    return until(
      `a runtime on ${device}`,
      async () => (await this.json<Runtime[]>('runtime', 'list')).find(isIt),
      120_000,
    );
  }

  /**
   * Has the real Claude Code search all that it can see for the join token, and for an agent's variable that is there.
   * It also calls the gateway, whose address is private.
   */
  async searchFromRun(model: ScriptedModel, runtime: Runtime, joinToken: string) {
    const present = 'a-value-that-the-agent-has';
    const places = '/data /tmp /run /etc /proc/[0-9]*/environ /proc/[0-9]*/cmdline';
    const holders = (text: string) => `$(grep -rlas -e '${disguised(text)}' ${places} | tr '\\n' ' ')`;
    const askGateway = `node -e 'fetch(process.env.RETINUE_SERVER_URL).then(({ status }) => console.log(status))'`;
    const command = `echo "$KNOWN" > known.txt; echo "token=[${holders(joinToken)}] known=[${holders(present)}] home=[$(ls -A /data/.retinue 2>/dev/null)] gateway=[$(${askGateway})]"`;
    model.script([claudeRig.shell!(command), { say: 'Searched.' }]);

    const settings = [`--runtime-id=${runtime.id}`, `--custom-env=${JSON.stringify({ KNOWN: present })}`];
    const { id } = await this.json<{ id: string }>('agent', 'create', '--name=Searcher', ...settings);
    const task = await this.json<Task>('agent', 'run', id, '--prompt', 'Search.', '--wait');
    const messages = await this.json<{ output?: string }[]>('task', 'messages', task.id);
    return { ...task, found: messages.map(({ output = '' }) => output).join('') };
  }
}

export const SEARCHED_IN_VAIN = {
  status: 'completed',
  result: 'Searched.',
  receipt: { provider: 'claude', isolation: 'bubblewrap' },
  found: /^token=\[\] known=\[.*known\.txt .*\/proc\/\d+\/environ .*\] home=\[\] gateway=\[200\]/,
};
