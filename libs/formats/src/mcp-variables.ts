import type { McpServerConfig } from '@retinue/contracts';

/** Only capitals that start a word count, so that a password such as `pa$SWORD` stays as it is. */
const UNBRACED = /(?<=^|[\s=:/,;])\$([A-Z_][A-Z0-9_]*)(?![\w$])/g;

type IsSet = (name: string) => boolean;

export const withBraces = (text: string, isSet: IsSet): string =>
  text.replaceAll(UNBRACED, (written, name: string) => (isSet(name) ? `\${${name}}` : written));

/**
 * Respells `$VAR` as `${VAR}`, which is what tools expand. That is done for one run, and only where the variable is set:
 * until then it cannot be told from a credential that starts with a dollar sign. A `-c` script's are its shell's.
 */
export function withSetVariables(server: McpServerConfig, isSet: IsSet): McpServerConfig {
  const { command, args, env, url, headers } = server;
  const braced = (text: string): string => withBraces(text, isSet);
  const values = (map: Record<string, string>) =>
    Object.fromEntries(Object.entries(map).map(([name, value]) => [name, braced(value)]));
  return {
    ...server,
    ...(command && { command: braced(command) }),
    ...(args && { args: args.map((arg, index) => (/^-[a-z]*c$/.test(args[index - 1] ?? '') ? arg : braced(arg))) }),
    ...(env && { env: values(env) }),
    ...(url && { url: braced(url) }),
    ...(headers && { headers: values(headers) }),
  };
}
