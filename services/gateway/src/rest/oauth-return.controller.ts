import { Controller, Get, Header, Redirect, Req } from '@nestjs/common';
import { Bus } from '@retinue/bus';
import { describeOAuthClient, OAUTH_CLIENT_PATH, OAUTH_RETURN_PATH, RetinueError } from '@retinue/contracts';
import type { FastifyRequest } from 'fastify';

const STATE = /^([\da-f-]{36})\.([\da-f-]{36})\./;

/** Serves the two addresses that a service's sign-in comes to. */
@Controller()
export class OAuthReturnController {
  constructor(private readonly bus: Bus) {}

  @Get(OAUTH_CLIENT_PATH)
  @Header('cache-control', 'public, max-age=3600')
  describeClient() {
    return this.bus.ask(describeOAuthClient, {});
  }

  /** Sends the browser on to the agent's page, which finishes the sign-in as the person who is signed in there. */
  @Get(OAUTH_RETURN_PATH)
  @Header('cache-control', 'no-store')
  @Redirect()
  forward(@Req() request: FastifyRequest) {
    const { search, searchParams } = new URL(request.url, 'http://gateway');
    const [, workspaceId, agentId] = STATE.exec(searchParams.get('state') ?? '') ?? [];
    if (!agentId) throw RetinueError.invalid('state', 'must be that of a sign-in that Retinue began');
    return { url: `/w/${workspaceId}/agents/${agentId}/integrations${search}` };
  }
}
