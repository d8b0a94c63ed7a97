import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { homedir, userInfo } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { DEFAULT_DRAIN_MS, defaultHome, programPath, type Profile } from '@retinue/home';
import { isRoot } from '@retinue/processes';
import ms from 'ms';
import { DAEMON_SETTINGS, STOPPING_MS } from './daemon-control.js';
import { launchdAgent, systemdUnit, type Unit } from './unit-files.js';

const IS_MAC = process.platform === 'darwin';

/** What the unit itself says. Node reads the last only as it starts. */
const IN_THE_UNIT = [
  ...['HOME', 'PROFILE', 'SERVER_URL', ...DAEMON_SETTINGS.map(([, variable]) => variable)].map(
    (name) => `RETINUE_${name}`,
  ),
  'HOME',
  'PATH',
  'NODE_EXTRA_CA_CERTS',
];

/** A profile's daemon as a service: of systemd, the system's for root and otherwise the user's, or of launchd. */
export class DaemonService {
  readonly name: string;
  readonly path: string;
  private readonly domain = `gui/${process.getuid!()}`;

  constructor(
    private readonly profile: Profile,
    readonly isSystemWide = isRoot() && !IS_MAC,
  ) {
    // The plain name is for the account's own home, so that no two homes or users share a unit.
    const isUsual = profile.home === defaultHome() && homedir() === userInfo().homedir && (isRoot() || !isSystemWide);
    const otherHome = !isUsual && createHash('sha256').update(profile.home).digest('hex').slice(0, 8);
    this.name = ['retinue-daemon', profile.name, otherHome].filter(Boolean).join('-');
    const userUnits = join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'systemd/user');
    this.path = IS_MAC
      ? join(homedir(), 'Library/LaunchAgents', `${this.name}.plist`)
      : join(isSystemWide ? '/etc/systemd/system' : userUnits, `${this.name}.service`);
  }

  /** The one that this user has installed for the profile, if any. */
  static installed(profile: Profile): DaemonService | undefined {
    return [new DaemonService(profile), new DaemonService(profile, false)].find(({ path }) => existsSync(path));
  }

  text(daemonEnv: NodeJS.ProcessEnv): string {
    const env = Object.fromEntries(IN_THE_UNIT.flatMap((name) => (daemonEnv[name] ? [[name, daemonEnv[name]]] : [])));
    if (env.RETINUE_WORKSPACES_ROOT) env.RETINUE_WORKSPACES_ROOT = resolve(env.RETINUE_WORKSPACES_ROOT);
    const drain = env.RETINUE_DAEMON_DRAIN_TIMEOUT?.trim();
    const unit: Unit = {
      name: this.name,
      // Not "daemon start", which would enrol a revoked machine again with nobody asking.
      command: [process.execPath, programPath('runtime-daemon'), '--service'],
      env: { ...env, RETINUE_DAEMON_DRAIN_ON_SIGTERM: 'true' },
      stopSeconds: Math.ceil(((drain ? ms(drain as ms.StringValue) : DEFAULT_DRAIN_MS) + STOPPING_MS) / 1000),
      user: this.isSystemWide ? userInfo().username : undefined,
    };
    return IS_MAC ? launchdAgent(unit) : systemdUnit(unit);
  }

  /** Rejects if there is no service manager to talk to. */
  async assertManager(): Promise<void> {
    await (IS_MAC ? this.manage('print', this.domain) : this.manage('show', '--property=Version')).catch(
      (error: Error) => {
        throw new Error(
          `${error.message}\nWithout a service manager, use "retinue daemon start". --print shows the unit.`,
        );
      },
    );
  }

  async install(env: NodeJS.ProcessEnv): Promise<void> {
    mkdirSync(dirname(this.path), { recursive: true });
    writeFileSync(this.path, this.text(env), { mode: 0o644 });
    // Enabling also makes systemd read the file again.
    if (!IS_MAC) await this.manage('enable', `${this.name}.service`);
  }

  async start(): Promise<void> {
    if (!IS_MAC) return this.manage('start', `${this.name}.service`);
    await this.unload();
    await this.manage('bootstrap', this.domain, this.path);
  }

  async uninstall(): Promise<void> {
    await (IS_MAC ? this.unload() : this.manage('disable', '--now', `${this.name}.service`));
    for (const file of [this.path, this.profile.serviceEnvironment]) rmSync(file, { force: true });
    if (!IS_MAC) await this.manage('daemon-reload');
  }

  /** It fails for an agent that is not loaded. */
  private async unload(): Promise<void> {
    await this.manage('bootout', `${this.domain}/${this.name}`).catch(() => undefined);
  }

  private async manage(...args: string[]): Promise<void> {
    const { execa } = await import('execa');
    const [program, ...scope] = IS_MAC ? ['launchctl'] : this.isSystemWide ? ['systemctl'] : ['systemctl', '--user'];
    const { failed, stderr, code } = await execa(program, [...scope, ...args], { stdin: 'ignore', reject: false });
    if (failed) throw new Error(`${program} ${args[0]} failed: ${code === 'ENOENT' ? 'it is not installed.' : stderr}`);
  }
}
