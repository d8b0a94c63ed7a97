import { isRecord, type Dispatch, type McpServers } from '@retinue/contracts';
import { isSecretName, secretsIn, secretsInUrl } from '@retinue/secrets';

const strings = (value: unknown): Record<string, string> =>
  Object.fromEntries(
    Object.entries(isRecord(value) ? value : {}).filter(
      (entry): entry is [string, string] => typeof entry[1] === 'string',
    ),
  );

/** Of settings that are mostly plain, only those with a telling name, and passwords inside URLs. */
const tellingSecrets = (named: [name: string, value: string][]): string[] =>
  named.flatMap(([name, value]) => (isSecretName(name) ? secretsIn({ [name]: value }) : secretsInUrl(value)));

/** The machine's own servers come in their tools' dialects. */
function secretsInServer(server: McpServers[string]): string[] {
  const { command, args, url, httpUrl } = server;
  const [env, headers] = [server.env ?? server.environment, server.headers ?? server.http_headers];
  const words = [command, args].flatMap((list) => (Array.isArray(list) ? list.map(String) : []));
  const flagValues = words.map((word, index): [string, string] => {
    const [, flag, value] = /^([\w-]+)(?:=|: )(.*)$/s.exec(word) ?? [];
    return flag
      ? [flag, value!]
      : [words[index - 1]?.startsWith('-') && !word.startsWith('-') ? words[index - 1]! : '', word];
  });
  // Some services put the credential in the URL's path, so a whole URL counts too.
  return [
    ...secretsIn({ ...strings(env), ...strings({ url, httpUrl }) }),
    ...secretsIn(strings(headers)),
    ...tellingSecrets(flagValues),
  ];
}

/** The values that must not leave the machine in a run's output. */
export const secretsOfRun = (
  { token, custom_env }: Dispatch,
  mcp: { given: McpServers; own: McpServers } | null,
  inherited: Record<string, string>,
): string[] => [
  token,
  ...secretsIn(custom_env),
  ...Object.values({ ...mcp?.own, ...mcp?.given }).flatMap(secretsInServer),
  ...tellingSecrets(Object.entries(inherited)),
];
