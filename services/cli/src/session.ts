import { createClient, nodeTransport, RetinueError, type Client } from '@retinue/client';
import { DEFAULT_SERVER_URL } from '@retinue/contracts/addresses';
import { Profile, RUN_MARKER, type Config } from '@retinue/home';
import { hasAncestorWith } from '@retinue/processes';
import ms from 'ms';
import { KeptKeys } from './kept-keys.js';
import { notice } from './output.js';

export interface GlobalOptions {
  serverUrl?: string;
  workspaceId?: string;
  profile?: string;
  debug?: boolean;
}

export function normaliseUrl(url: string): string {
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url))
    throw new Error('A server address must be a URL that starts with http:// or https://.');
  return new URL(url).href.replace(/\/$/, '');
}

/** A bare number is seconds. */
function httpTimeout(): number | undefined {
  const setting = process.env.RETINUE_HTTP_TIMEOUT;
  if (!setting) return undefined;
  const timeout = Number(setting) * 1000 || ms(setting as ms.StringValue);
  if (!(timeout > 0)) throw new Error('RETINUE_HTTP_TIMEOUT must be a duration, such as 30s.');
  return timeout;
}

/** Where a command's server, token and workspace come from: a flag, then the environment, then the profile. */
export class Session {
  readonly keys = new KeptKeys();
  private cachedInRun?: boolean;
  private linkedServer?: string;
  private onlyWorkspace?: Promise<string>;

  constructor(private readonly flags: () => GlobalOptions) {}

  /** A process that cleared its environment is still inside the run that started it. */
  get inRun(): boolean {
    return (this.cachedInRun ??= Boolean(process.env[RUN_MARKER]) || hasAncestorWith(RUN_MARKER));
  }

  assertPerson(): void {
    if (this.inRun)
      throw new RetinueError('forbidden', "This command is for people. It cannot be used inside an agent's run.");
  }

  /** Inside a run there is none: an agent must never act as the machine's owner. */
  get profile(): Profile {
    this.assertPerson();
    return new Profile(this.flags().profile);
  }

  get config(): Config {
    return this.inRun ? {} : this.profile.config();
  }

  /** A link names its own server, which the session then uses. */
  useServer(url: string): void {
    this.linkedServer = url;
  }

  get serverUrl(): string {
    return this.linkedServer ? normaliseUrl(this.linkedServer) : this.chosenServer;
  }

  private get chosenServer(): string {
    return normaliseUrl(
      this.flags().serverUrl || process.env.RETINUE_SERVER_URL || this.config.server_url || DEFAULT_SERVER_URL,
    );
  }

  /** A browser finds this server's console at this URL. */
  get appUrl(): string {
    const { app_url, server_url = DEFAULT_SERVER_URL } = this.config;
    return app_url && this.serverUrl === server_url ? normaliseUrl(app_url) : this.serverUrl;
  }

  get workspaceId(): string | undefined {
    return this.flags().workspaceId || process.env.RETINUE_WORKSPACE_ID || this.config.workspace_id;
  }

  /** The saved token goes only to the server that it was saved for, and no token goes to one that only a link names. */
  get token(): string | undefined {
    if (process.env.RETINUE_TOKEN && this.serverUrl === this.chosenServer) return process.env.RETINUE_TOKEN;
    const { token, server_url = DEFAULT_SERVER_URL } = this.config;
    return this.serverUrl === server_url ? token : undefined;
  }

  /** Signed in, in the current workspace. */
  get api(): Client {
    const { token } = this;
    if (token) return this.clientWith(token);
    const advice = this.inRun
      ? "Inside a run, retinue needs the run's RETINUE_TOKEN, which this process does not have."
      : `You are not signed in to ${this.serverUrl}. Run "retinue login", or "retinue up" to start a server here.`;
    throw new RetinueError('unauthenticated', advice);
  }

  clientWith(token: string | undefined, workspaceId = this.workspaceId): Client {
    return createClient({
      serverUrl: this.serverUrl,
      token,
      workspaceId: workspaceId ?? (() => (this.onlyWorkspace ??= this.findOnlyWorkspace(token))),
      transport: nodeTransport,
      timeoutMs: httpTimeout(),
      keyKeeper: this.keys.keeper,
      onThrottled: (seconds) => notice(`This token has passed its rate. Waiting ${seconds} s.`),
      allowInsecureHttp: process.env.RETINUE_ALLOW_INSECURE_HTTP === 'true',
    });
  }

  private async findOnlyWorkspace(token: string | undefined): Promise<string> {
    const { items } = await this.clientWith(token).listWorkspaces();
    if (items.length === 1) return items[0]!.id;
    if (items.length === 0)
      throw new RetinueError(
        'workspace_not_found',
        'You are in no workspace. Join one, or run "retinue workspace create".',
      );
    const slugs = items.map(({ slug }) => slug).join(', ');
    throw RetinueError.invalid('--workspace-id', `or RETINUE_WORKSPACE_ID must name one of your workspaces: ${slugs}`);
  }
}
