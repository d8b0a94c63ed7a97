import { isRecord, RetinueError, type Delivery, type MachineReason, type McpServerConfig } from '@retinue/contracts';
import type { Reach } from '@retinue/fetching';
import { namesVariables, withoutVariables } from '@retinue/formats';
import { secretsInServer, secretsInUrl, tellingSecrets, tokenLikeIn } from '@retinue/secrets';

export const deliveryOf = ({ machine_reason }: { machine_reason: MachineReason | null }): Delivery =>
  machine_reason ? 'machine' : 'broker';

/** These keys have the tool obtain the credentials, on the machine. */
const TOOL_SIGN_IN_KEYS = ['oauth', 'auth', 'headersHelper', 'authProviderType'];

const CANNOT_BE_BROKERED = {
  stdio: 'it is a command, which runs on the machine',
  variables: 'it names variables, which only the machine can fill',
  tool_sign_in: 'it has the tool sign in by itself',
  private_address: "its address is private or local, and this server's operator has not allowed it",
} satisfies Partial<Record<MachineReason, string>>;

export type Obstacle = keyof typeof CANNOT_BE_BROKERED;

/** Returns what keeps the broker from serving this configuration, whatever its address. */
export function obstacleIn(config: McpServerConfig): Obstacle | undefined {
  if (!config.url) return 'stdio';
  if ([config.url, ...Object.values(config.headers ?? {})].some(namesVariables)) return 'variables';
  return TOOL_SIGN_IN_KEYS.some((key) => config[key]) ? 'tool_sign_in' : undefined;
}

/** Null means the broker. A name that does not resolve stays with it: a failure of DNS must not hand out a credential. */
export async function machineReasonFor(
  config: McpServerConfig,
  wanted: Delivery | undefined,
  reach: (url: URL) => Promise<Reach>,
): Promise<MachineReason | null> {
  const obstacle =
    obstacleIn(config) ?? ((await reach(new URL(config.url!))) === 'private' ? 'private_address' : undefined);
  if (obstacle && wanted === 'broker')
    throw RetinueError.invalid('delivery', `cannot be broker: ${CANNOT_BE_BROKERED[obstacle]}`);
  return obstacle ?? (wanted === 'machine' ? 'chosen' : null);
}

function namedStrings(value: unknown, name = ''): [string, string][] {
  if (typeof value === 'string') return [[name, value]];
  if (Array.isArray(value)) return value.flatMap((item) => namedStrings(item));
  return isRecord(value) ? Object.entries(value).flatMap(([key, item]) => namedStrings(item, key)) : [];
}

/** Errs towards yes. What a variable will hold is the machine's or the agent's own, and does not count. */
export function holdsCredentials(config: McpServerConfig): boolean {
  const literal = JSON.parse(JSON.stringify(config), (_, value: unknown) =>
    typeof value === 'string' ? withoutVariables(value).replace(/\b(?:Bearer|Basic|Token) *$/i, '') : value,
  ) as McpServerConfig;
  const { url = '', ...rest } = literal;
  const named = namedStrings(literal);
  return (
    [secretsInServer(rest), secretsInUrl(url), tellingSecrets(named)].some((found) => found.length > 0) ||
    named.some(
      ([, value]) =>
        tokenLikeIn(value).length > 0 || /:\/\/[^/\s@]*[^/\s@:]@|(?:key|token|secret|password)[= ]\S/i.test(value),
    )
  );
}
