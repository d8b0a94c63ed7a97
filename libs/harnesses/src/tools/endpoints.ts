/** Helps descriptors to say where their tools keep model keys and base URLs. */
import { record, type Loose } from '../loose-json.js';
import type { Field, MachineFiles, ModelEndpoint, Setting } from '../tool-home.js';

export const fieldOf = (file: string, ...path: Field['path']): Field => ({ file, path });

export const valueAt = (document: unknown, path: Field['path']): unknown =>
  path.reduce<unknown>(
    (node, key) =>
      typeof node === 'object' && node !== null && Object.hasOwn(node, key) ? (node as Loose)[key] : undefined,
    document,
  );

/** Each entry of a map or list in a settings file, with a way to name its fields. */
export function entriesAt({ config }: MachineFiles, { file, path }: Field) {
  const entries = valueAt(config(file), path);
  const named = Array.isArray(entries) ? [...entries.entries()] : Object.entries(record(entries));
  return named.map(([name, entry]) => ({
    name: String(name),
    entry: record(entry),
    field: (...within: string[]) => fieldOf(file, ...path, name, ...within),
  }));
}

/** An endpoint for each entry, which has its key and its base URL in these dotted fields. */
export const providersAt = (machine: MachineFiles, where: Field, keys: string[], url: string): ModelEndpoint[] =>
  entriesAt(machine, where).map(({ field }) => ({
    keys: keys.map((key) => field(...key.split('.'))),
    url: [field(...url.split('.'))],
  }));

/** The providers that tools for any model have built in, under the same names. */
const VENDORS: Record<string, { keys: string[]; variable?: string; url: string }> = {
  anthropic: { keys: ['ANTHROPIC_API_KEY'], variable: 'ANTHROPIC_BASE_URL', url: 'https://api.anthropic.com' },
  openai: { keys: ['OPENAI_API_KEY'], variable: 'OPENAI_BASE_URL', url: 'https://api.openai.com/v1' },
  google: {
    keys: ['GEMINI_API_KEY', 'GOOGLE_GENERATIVE_AI_API_KEY'],
    url: 'https://generativelanguage.googleapis.com/v1beta',
  },
  deepseek: { keys: ['DEEPSEEK_API_KEY'], url: 'https://api.deepseek.com' },
  groq: { keys: ['GROQ_API_KEY'], url: 'https://api.groq.com/openai/v1' },
  xai: { keys: ['XAI_API_KEY'], url: 'https://api.x.ai/v1' },
};

/**
 * The endpoints of a tool that names its providers, with each built-in one among them.
 * @param settingsOf Where the tool keeps a provider's keys and base URL.
 * @param defaults The base URLs that this tool spells in its own way, or has besides.
 */
export const namedProviders = (
  configured: string[],
  settingsOf: (name: string) => { keys: Setting[]; url: Setting[] },
  defaults: Record<string, string> = {},
): ModelEndpoint[] =>
  [...new Set([...configured, ...Object.keys(VENDORS)])].map((name) => {
    const [{ keys, url }, vendor] = [settingsOf(name), Object.hasOwn(VENDORS, name) ? VENDORS[name] : undefined];
    return {
      keys: [...keys, ...(vendor?.keys ?? [])],
      url: [...url, ...(vendor?.variable ? [vendor.variable] : [])],
      defaultUrl: vendor && (defaults[name] ?? vendor.url),
    };
  });

export const ANTHROPIC_HOSTS = 'api.anthropic.com platform.claude.com console.anthropic.com claude.ai';
export const OPENAI_HOSTS = 'api.openai.com auth.openai.com chatgpt.com';
export const GOOGLE_HOSTS = `generativelanguage.googleapis.com cloudcode-pa.googleapis.com oauth2.googleapis.com
  aiplatform.googleapis.com`;
export const COPILOT_HOSTS = 'api.github.com *.githubcopilot.com';

/** For the tools that can use any provider. */
export const PROVIDER_HOSTS = `${ANTHROPIC_HOSTS} ${OPENAI_HOSTS} ${GOOGLE_HOSTS} *.githubcopilot.com openrouter.ai
  api.deepseek.com api.x.ai api.groq.com api.mistral.ai api.moonshot.ai api.moonshot.cn dashscope.aliyuncs.com
  dashscope-intl.aliyuncs.com`;

/** The hosts of Bedrock and Vertex AI, in the regions that the machine's variables name. */
export function regionalHosts({
  AWS_REGION,
  CLOUD_ML_REGION,
  GOOGLE_CLOUD_LOCATION,
}: Record<string, string>): string[] {
  const inGoogle = [CLOUD_ML_REGION, GOOGLE_CLOUD_LOCATION].flatMap((region) =>
    region ? [`${region}-aiplatform.googleapis.com`, 'aiplatform.googleapis.com', 'oauth2.googleapis.com'] : [],
  );
  const inAws = AWS_REGION ? ['bedrock', 'bedrock-runtime'].map((name) => `${name}.${AWS_REGION}.amazonaws.com`) : [];
  return [...inGoogle, ...inAws];
}
