import { StringDecoder } from 'node:string_decoder';
import { settlesWithin } from '@retinue/flow';
import type { Driver, Launching } from '@retinue/harnesses';
import { prepareLaunch, type Order } from '../launch/launch.js';
import { JsonLines } from '../processes/json-lines.js';
import { Leftovers } from '../processes/leftovers.js';
import { ToolProcess } from '../processes/tool-process.js';
import type { Spawnable } from '../sandbox/confinement.js';
import { PlacedFiles } from '../sandbox/placed-files.js';
import type { RunSandbox } from '../sandbox/run-sandbox.js';
import { ServerWatch, withMarkedServers } from './server-watch.js';

/** How long a tool that has finished its turn has to close its session, and then to exit by itself. */
const CLOSE_MS = 2_000;
const EXIT_MS = 300;
/** How long a tool that is interrupted has to say what its turn has used. */
const INTERRUPT_MS = 1_000;

/** The files go even if the sandbox could not be closed. */
export async function cleanUp(sandbox: RunSandbox | undefined, placed: PlacedFiles): Promise<void> {
  try {
    await sandbox?.close();
  } finally {
    await placed.remove();
  }
}

export interface OutputListener {
  /** The tool printed something. */
  heard(): void;
  /** A line of this many bytes was too long to read. */
  dropped(bytes: number): void;
  /** Handling its output threw, as it does when the disk is full. */
  faulted(error: Error): void;
}

/** One process of a tool, with its driver and the files that it was given. It may serve many turns. */
export class LiveTool {
  listener?: OutputListener;
  /** The session that it has open. */
  sessionId = '';
  readonly process: ToolProcess;
  readonly leftovers: Leftovers;
  readonly servers: ServerWatch;
  private readonly lines: JsonLines;
  private stopped?: Promise<void>;

  private constructor(
    readonly order: Order,
    readonly run: Launching,
    readonly placed: PlacedFiles,
    readonly sandbox: RunSandbox,
    readonly driver: Driver,
    spawnable: Spawnable,
  ) {
    this.lines = new JsonLines({
      object: (line) => driver.receive?.(line),
      dropped: (bytes) => this.listener?.dropped(bytes),
    });
    const decoder = new StringDecoder();
    this.process = new ToolProcess(spawnable, order.processId, {
      stdout: (chunk) => {
        this.guarded(() => (driver.receiveText ? driver.receiveText(decoder.write(chunk)) : this.lines.push(chunk)));
        this.listener?.heard();
      },
      stderr: (chunk) => this.guarded(() => driver.receiveStderr?.(chunk.toString())),
    });
    this.leftovers = new Leftovers(this.process, run.mcp, order.tool.descriptor.keptShell);
    const reach = sandbox.isIsolated ? sandbox.reach : undefined;
    this.servers = new ServerWatch(run.mcp, order.tool.descriptor, this.process, reach);
  }

  static async start(order: Order): Promise<LiveTool> {
    const placed = PlacedFiles.begin(order.directory.sandbox, order.processId);
    const mcp = withMarkedServers(order.mcp, order.tool.descriptor);
    let sandbox: RunSandbox | undefined;
    try {
      sandbox = await order.directory.enclose(order);
      const { run, command } = await prepareLaunch({ ...order, mcp }, placed, sandbox);
      for (const { url } of Object.values(order.mcp?.given ?? {})) if (url) sandbox.expectToReach(url);
      // A check or a list of models is not held up by another run's refresh.
      if (order.prompt) await sandbox.awaitTurn();
      const driver = await order.tool.descriptor.protocol.connect(
        {
          send: (message) => live.process.send(`${JSON.stringify(message)}\n`),
          end: (text) => live.process.closeInput(text),
        },
        run,
      );
      const live: LiveTool = new LiveTool(order, run, placed, sandbox, driver, await sandbox.confine(command));
      return live;
    } catch (error) {
      await cleanUp(sandbox, placed);
      throw error;
    }
  }

  /**
   * When this resolves no process remains, all output is read, and the files are removed.
   * @param isBusy It is in the middle of a turn, so it is told to stop and hardly waited for.
   */
  stop(graceMs: number, isBusy = false): Promise<void> {
    return (this.stopped ??= this.shutDown(graceMs, isBusy));
  }

  guarded(work: () => void): void {
    try {
      work();
    } catch (error) {
      this.listener?.faulted(error as Error);
    }
  }

  private async shutDown(graceMs: number, isBusy: boolean): Promise<void> {
    const { process, driver } = this;
    if (driver.close && !process.hasExited)
      await settlesWithin(Promise.race([driver.close(), process.exited]), isBusy ? INTERRUPT_MS : CLOSE_MS);
    process.closeInput();
    if (!isBusy) await settlesWithin(process.exited, EXIT_MS);
    await process.stop(graceMs);
    try {
      this.guarded(() => this.lines.endLine());
      await driver.atExit?.((await process.exited).code);
    } finally {
      await cleanUp(this.sandbox, this.placed);
    }
  }
}
