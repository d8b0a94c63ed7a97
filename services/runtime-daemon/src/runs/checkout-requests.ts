import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Field, Optional, parse, repositoryRef, repositoryUrl, RetinueError } from '@retinue/contracts';
import type { CheckoutAnswer } from '@retinue/home';
import { runClient } from '../link/run-client.js';
import type { RepositoryCache } from '../repositories/repository-cache.js';
import type { DaemonSettings } from '../settings.js';
import type { Run } from './run.js';

class CheckoutRequest {
  @Field(repositoryUrl()) url!: string;
  @Optional(repositoryRef()) ref?: string;
}

/** Serves `retinue repo checkout` on loopback, since a run cannot reach the cache. The run's token says who asks. */
export class CheckoutRequests {
  private readonly server = createServer((request, response) => {
    void this.answer(request)
      .catch((error: Error): CheckoutAnswer => ({
        error: error.message,
        code: error instanceof RetinueError ? error.code : undefined,
      }))
      .then((answer) => response.writeHead('error' in answer ? 400 : 200).end(JSON.stringify(answer)));
  });

  constructor(
    private readonly settings: DaemonSettings,
    private readonly repositories: RepositoryCache,
    private readonly runHolding: (token: string) => Run | undefined,
  ) {}

  get url(): string {
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  async listen(): Promise<void> {
    await once(this.server.listen(0, '127.0.0.1').unref(), 'listening');
  }

  private async answer({ headers, url: path = '' }: IncomingMessage): Promise<CheckoutAnswer> {
    const run = this.runHolding(headers.authorization?.replace(/^Bearer /, '') ?? '');
    if (!run) throw new RetinueError('unauthenticated', 'This token is not that of a run in progress on this machine.');
    const { url, ref } = parse(CheckoutRequest, Object.fromEntries(new URL(path, this.url).searchParams));
    const [repository] = (await runClient(run.dispatch, this.settings).listRepositories({ url })).items;
    if (!repository)
      throw new RetinueError('repository_not_found', 'This workspace has no such repository. See "retinue repo list".');
    const checkedOut = await run.checkouts.onRequest({ url: repository.url, ref: ref || null });
    // The run's git may not know of this repository yet, or of its submodules.
    await this.repositories.carriers.get(run.dispatch.conversation_id)?.review();
    return checkedOut;
  }
}
