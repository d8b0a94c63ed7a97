/** The files by which systemd and launchd run a daemon. Neither holds a secret. */

export interface Unit {
  name: string;
  command: string[];
  env: Record<string, string>;
  /** How long the manager waits after SIGTERM before it kills. */
  stopSeconds: number;
  /** The user is set for a system unit, which starts at boot. */
  user?: string;
}

const RESTART_SECONDS = 10;

/** systemd reads C escapes inside quotes, and `%` as a specifier. */
const quoted = (word: string): string =>
  `"${word
    .replaceAll(/["\\]/g, String.raw`\$&`)
    .replaceAll(/\p{Cc}/gu, (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`)
    .replaceAll('%', '%%')}"`;

export function systemdUnit({ command: [program, ...args], env, stopSeconds, user }: Unit): string {
  return [
    '[Unit]',
    'Description=Retinue daemon, which runs agents on this machine',
    '',
    '[Service]',
    ...(user ? [`User=${user}`] : []),
    // Variables are expanded in arguments, and not in the program's path.
    `ExecStart=${[program!, ...args.map((word) => word.split('$').join('$$'))].map(quoted).join(' ')}`,
    ...Object.entries(env).map(([name, value]) => `Environment=${quoted(`${name}=${value}`)}`),
    'Restart=on-failure',
    `RestartSec=${RESTART_SECONDS}`,
    '# Only the daemon gets SIGTERM, so that its runs can finish.',
    'KillMode=mixed',
    `TimeoutStopSec=${stopSeconds}`,
    '# One run that exhausts the memory does not stop the others.',
    'OOMPolicy=continue',
    '',
    '[Install]',
    `WantedBy=${user ? 'multi-user' : 'default'}.target`,
    '',
  ].join('\n');
}

const escaped = (text: string): string => text.replaceAll(/[&<>\r]/g, (character) => `&#${character.charCodeAt(0)};`);

export function launchdAgent({ name, command, env, stopSeconds }: Unit): string {
  const variables = Object.entries(env).map(([key, value]) => `<key>${key}</key><string>${escaped(value)}</string>`);
  return `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key><string>${name}</string>
  <key>ProgramArguments</key>
  <array>
    ${command.map((word) => `<string>${escaped(word)}</string>`).join('\n    ')}
  </array>
  <key>EnvironmentVariables</key>
  <dict>
    ${variables.join('\n    ')}
  </dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>ThrottleInterval</key><integer>${RESTART_SECONDS}</integer>
  <key>ExitTimeOut</key><integer>${stopSeconds}</integer>
  <key>ProcessType</key><string>Interactive</string>
</dict>
</plist>
`;
}
