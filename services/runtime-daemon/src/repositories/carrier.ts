import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Dispatch } from '@retinue/contracts';
import { runClient } from '../link/run-client.js';
import { Refused } from '../network/reach.js';
import type { RunSandbox } from '../sandbox/run-sandbox.js';
import { carriedFor, doorUrlOf, keyOf, type Carried } from './carried.js';
import type { Exchange } from './exchange.js';
import { Git } from './git.js';
import type { Listing } from './listing.js';
import { Mirror } from './mirror.js';
import type { RepositoryCache } from './repository-cache.js';
import { advertiseFetch, serveFetch } from './serve-fetch.js';
import { answerLfs, serveBatch, serveDownload, serveUpload } from './serve-lfs.js';
import { advertisePush, servePush } from './serve-push.js';

/** Each may keep a git busy outside the run's limits. */
const MAX_REQUESTS = 32;
const SERVER_PATIENCE_MS = 3_000;

interface Service {
  method: string;
  /** How the path ends, after the repository's address. */
  ending: RegExp;
  serve: (exchange: Exchange, oid: string) => unknown;
  /** It shows the remote's refs as they are now. */
  lists?: boolean;
  writes?: boolean;
}

const SERVICES: Service[] = [
  { method: 'GET', ending: /\/info\/refs\?service=git-upload-pack$/, serve: advertiseFetch, lists: true },
  { method: 'GET', ending: /\/info\/refs\?service=git-receive-pack$/, serve: advertisePush, lists: true, writes: true },
  { method: 'POST', ending: /\/git-upload-pack$/, serve: serveFetch },
  { method: 'POST', ending: /\/git-receive-pack$/, serve: servePush, writes: true },
  { method: 'POST', ending: /\/info\/lfs\/+objects\/batch$/, serve: serveBatch },
  { method: 'GET', ending: /\/info\/lfs\/objects\/([0-9a-f]{64})$/, serve: serveDownload },
  { method: 'PUT', ending: /\/info\/lfs\/objects\/([0-9a-f]{64})$/, serve: serveUpload, writes: true },
];

/** The git server that one sandbox has in place of the workspace's remotes. */
export class Carrier {
  readonly route: string;
  carried = new Map<string, Carried>();
  private urls: string[];
  private readonly listings = new Map<string, Listing>();
  private readonly requests = new Map<AbortController, Promise<unknown>>();

  /** @param onReview Is told each time that the repositories have been looked up. */
  constructor(
    private readonly sandbox: RunSandbox,
    private readonly cache: RepositoryCache,
    private readonly dispatch: Dispatch,
    private readonly onReview: () => void,
  ) {
    this.route = `${sandbox.door.url}/git`;
    this.urls = dispatch.repository ? [dispatch.repository.url] : [];
  }

  /** Asks which repositories the workspace has now. While the server is away, its last answer stands. */
  async review(): Promise<void> {
    const { serving, machine } = this.sandbox;
    if (!serving?.setup) return;
    const listed = await runClient(serving.setup, machine.settings)
      .listRepositories({}, AbortSignal.timeout(SERVER_PATIENCE_MS))
      .catch(() => undefined);
    this.urls = listed?.items.map(({ url }) => url) ?? this.urls;
    this.recount();
  }

  async serve(request: IncomingMessage, response: ServerResponse, path: string): Promise<void> {
    if (this.requests.size >= MAX_REQUESTS) throw new Error(`A run may make ${MAX_REQUESTS} git requests at once.`);
    const stopping = new AbortController();
    response.on('close', () => response.writableFinished || stopping.abort());
    stopping.signal.addEventListener('abort', () => response.destroy());
    const answered = this.answer(request, response, path, stopping.signal);
    this.requests.set(stopping, answered);
    try {
      await answered;
    } catch (error) {
      if (error instanceof Refused) this.sandbox.notice(error.message);
      if (!path.includes('/info/lfs/') || response.headersSent) throw error;
      answerLfs(response, error instanceof Refused ? 403 : 400, { message: (error as Error).message });
    } finally {
      this.requests.delete(stopping);
    }
  }

  /** Resolves once no git works for this sandbox any more. */
  async stop(): Promise<void> {
    for (const stopping of this.requests.keys()) stopping.abort();
    await Promise.allSettled(this.requests.values());
  }

  private recount(): void {
    this.carried = carriedFor(this.sandbox.machine, this.cache, this.dispatch, this.urls);
    this.onReview();
  }

  private async answer(
    request: IncomingMessage,
    response: ServerResponse,
    path: string,
    signal: AbortSignal,
  ): Promise<void> {
    const { sandbox, dispatch } = this;
    const service = SERVICES.find(({ method, ending }) => method === request.method && ending.test(path));
    if (!service)
      return answerLfs(response, 404, { message: 'The daemon carries fetches, pushes and LFS files only.' });
    const { 0: ending, 1: oid = '', index } = service.ending.exec(path)!;
    const address = decodeURIComponent(path.slice(1, index));

    await this.review();
    // Git LFS adds `.git` to an address that lacks it.
    const spellings = ending.includes('/lfs/') ? [address, address.replace(/\.git$/, '')] : [address];
    const key = spellings.map(keyOf).find((spelling) => this.carried.has(spelling));
    if (key === undefined) return this.turnAway(response, address, ending);
    const remote = this.carried.get(key)!;
    const refusal = remote.refusals[service.writes ? 'push' : 'fetch'];
    if (refusal) throw new Refused(refusal);

    const mirror = new Mirror(this.cache, new Git(sandbox.machine, signal), dispatch.workspace_id, remote);
    if (service.lists || !this.listings.has(mirror.entry)) {
      this.listings.set(mirror.entry, await mirror.refresh());
      // The git that asks may go on to the submodules.
      this.recount();
    }
    await service.serve(
      {
        request,
        response,
        mirror,
        listing: this.listings.get(mirror.entry)!,
        rules: { branch: dispatch.branch, patterns: sandbox.policy.machine_pushes ?? [] },
        url: doorUrlOf(this.route, key),
        isCarried: (url) => this.carried.has(keyOf(url)),
        notice: (text) => sandbox.notice(text),
      },
      oid,
    );
  }

  /** An address that only begins like a carried one comes here too. Over HTTP the run can go there by itself. */
  private turnAway(response: ServerResponse, address: string, ending: string): void {
    if (/^https?:\/\//.test(address) && URL.canParse(address + ending))
      return void response.writeHead(307, { location: new URL(address + ending).href }).end();
    const shown = address.slice(0, 300);
    throw new Refused(
      `${shown} is not one of this workspace's repositories. An admin can add it: retinue repo add ${shown}`,
    );
  }
}
