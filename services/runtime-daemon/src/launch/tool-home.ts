import { realpathSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { record, type Launching, type Loose } from '@retinue/harnesses';
import { holdKeys, modelHosts } from '../model-keys/held-keys.js';
import { modelRoute } from '../model-keys/model-route.js';
import { hostOfUrl } from '../network/host-rules.js';
import type { View } from '../provisions/provision.js';
import type { PlacedFiles } from '../sandbox/placed-files.js';
import type { RunSandbox } from '../sandbox/run-sandbox.js';
import { lendSignIns } from '../sign-ins/lending.js';
import { follow, isWithin } from '../system/paths.js';
import { makeOwnedDirectory } from '../system/tool-user.js';
import { credentialsIn, settingsOf } from '../tool-home/credentials.js';
import { makeRoom, mirrorHome } from '../tool-home/mirrored-home.js';
import { OwnHome } from '../tool-home/own-home.js';
import type { InstalledTool } from '../tool-settings/installed-tool.js';
import { mentionedFiles, namedPrograms } from '../tool-settings/named-programs.js';
import { ownServersOf } from '../tool-settings/own-servers.js';
import { readSaved } from '../tool-settings/saved-files.js';
import type { ToolSettings } from '../tool-settings/tool-settings.js';
import type { RunDirectory } from './run-directory.js';

const MODEL_ROUTE = 'model';
const MAX_SAVED_BYTES = 64 * 1024 * 1024;
/** The keys under which tools list their MCP servers. */
const SERVER_LISTS = ['mcpServers', 'mcp_servers', 'mcp'];

export interface Tenant extends Pick<Launching, 'mcp' | 'variables'> {
  tool: InstalledTool;
  directory: RunDirectory;
}

/** What one process of a tool has of the machine's settings, sign-ins and model keys for it. */
export class ToolHome {
  readonly settings: ToolSettings;
  /** The order's servers, with stand-ins for any model key in the machine's own. */
  readonly mcp: Launching['mcp'];
  /** Absent if the run has the real home. */
  private readonly own?: OwnHome;

  /** Changes the sandbox's environment, and writes nothing yet. */
  constructor(
    private readonly sandbox: RunSandbox,
    private readonly tenant: Tenant,
  ) {
    const { tool, mcp } = tenant;
    const settings = settingsOf(tool, sandbox.machine, sandbox.home !== undefined);
    this.settings = settings;
    this.own = sandbox.home && new OwnHome(sandbox, sandbox.home, settings);
    if (sandbox.isIsolated) sandbox.provide({ hosts: modelHosts(settings) });
    if (this.own) this.holdKeys();
    settings.env.PATH = sandbox.env.PATH!;
    this.mcp = mcp && { ...mcp, own: JSON.parse(settings.replaced(JSON.stringify(mcp.own))) as Loose };
  }

  /** The parts of `Launching` that say where things lie. */
  get paths(): Pick<Launching, 'hasRealHome' | 'savedAt' | 'readSaved'> {
    const { own, tenant } = this;
    const savedAt = (path: string): string =>
      own && !isWithin(path, tenant.directory.path) ? own.savedAt(path) : path;
    const real = (path: string): string => (own ? savedAt(resolve(path)) : (follow(path)?.real ?? path));
    return { hasRealHome: !own, savedAt, readSaved: (path, offset) => readSaved(real(path), MAX_SAVED_BYTES, offset) };
  }

  /**
   * Puts it all in place, around the files that the descriptor's `launch` has written.
   * @param run Absent for a command that is not the tool's own protocol.
   * @returns The variable that points the tool at a mirrored home, if it has one.
   */
  furnish(placed: PlacedFiles, run?: Pick<Launching, 'skills' | 'hiddenSkills'>): Record<string, string> {
    const { sandbox, settings, own } = this;
    const { tool, directory } = this.tenant;
    const { mirror, variable } = tool.descriptor.home;
    const { root, home } = directory.homeFor(tool);
    const isMirrored = run && mirror && (own !== undefined || run.skills !== null || !mirror.onlyForSkills);

    sandbox.provide({ secrets: credentialsIn(settings).flatMap(({ values }) => values) });
    if (sandbox.isIsolated) {
      const { hosts, ...programs } = namedPrograms(settings, sandbox.machine, this.inheritedServers());
      sandbox.provide({ hosts, views: this.sessionStores(), ...(own && programs) });
    }
    lendSignIns(sandbox, settings, placed, (path) => {
      const inMirror = join(home, basename(path));
      if (!isMirrored || dirname(path) !== settings.source) return own?.clear(path);
      return makeRoom(inMirror) ? inMirror : undefined;
    });
    if (own)
      this.showSettings(
        own,
        placed,
        (path) => Boolean(isMirrored) && placed.has(join(home, relative(settings.source, path))),
      );
    if (!isMirrored) return {};
    mirrorHome(settings, own, { home, hiddenSkills: run.hiddenSkills }, placed);
    return { [variable!]: root };
  }

  private holdKeys(): void {
    const { sandbox, settings } = this;
    const { tool, variables } = this.tenant;
    const held = holdKeys(settings, `${sandbox.door.url}/${MODEL_ROUTE}`, variables);
    const changed = Object.entries(settings.env).filter(([name, value]) => value !== tool.env[name]);
    sandbox.provide({
      env: { ...Object.fromEntries(changed), ...this.own!.variables() },
      hosts: held.flatMap(({ base }) => (base ? [hostOfUrl(base)] : [])),
      routes: { [MODEL_ROUTE]: modelRoute(sandbox.reach, held) },
      secrets: held.flatMap(({ keys }) => [...keys.keys()]),
    });
  }

  /** @param isRewritten Whether `launch` has made its own version of a file, which is then the only one. */
  private showSettings(own: OwnHome, placed: PlacedFiles, isRewritten: (path: string) => boolean): void {
    const { sandbox, settings } = this;
    this.dropOtherServers();
    for (const path of mentionedFiles(settings, settings.documents()))
      if (!settings.signIns.has(path) && !settings.entries.some((entry) => entry.path === path))
        settings.entries.push({ path, isDirectory: false });
    sandbox.provide(
      own.show(
        settings.entries.filter(({ path, isDirectory }) => isDirectory || !isRewritten(path)),
        placed,
      ),
    );
    for (const problem of settings.problems.values())
      sandbox.notice(`The run goes without a file of the tool's: ${problem}`);
  }

  /** Undefined if the descriptor cannot tell them. */
  private inheritedServers(): Loose | undefined {
    const { tool, mcp } = this.tenant;
    if (!tool.descriptor.ownServers) return undefined;
    if (mcp) return mcp.own;
    const enabled = ownServersOf(tool, this.settings.lenient).filter((server) => server.enabled);
    return Object.fromEntries(enabled.map(({ name, config }) => [name, config]));
  }

  /** A server that the run does not inherit takes its credentials with it. */
  private dropOtherServers(): void {
    const { settings, mcp } = this;
    if (!mcp) return;
    const dropped = ownServersOf(this.tenant.tool, settings.lenient).filter(
      ({ name }) => !Object.hasOwn(mcp.own, name),
    );
    for (const [file, config] of settings.documents())
      for (const list of SERVER_LISTS)
        for (const { name } of dropped)
          if (Object.hasOwn(record(config[list]), name)) settings.set({ file, path: [list, name] }, undefined);
  }

  private sessionStores(): View[] {
    const { sandbox, settings, own } = this;
    const { tool, directory } = this.tenant;
    return (tool.descriptor.home.sessionStores ?? []).map((name) => {
      const [store, source] = [join(settings.home, name), join(directory.path, `tool-${name}`)];
      makeOwnedDirectory(sandbox.machine.user, source);
      if (own) return own.viewOf(source, store, true);
      makeOwnedDirectory(sandbox.machine.user, store);
      return { source, place: realpathSync(store), isWritable: true };
    });
  }
}
