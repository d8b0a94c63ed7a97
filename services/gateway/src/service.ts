import 'reflect-metadata';
import { setTimeout as delay } from 'node:timers/promises';
import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { FastifyAdapter, type NestFastifyApplication } from '@nestjs/platform-fastify';
import { Bus, BusSettings } from '@retinue/bus';
import { MAX_BODY_BYTES } from '@retinue/contracts/derive/index';
import { readSettings } from '@retinue/observability';
import { nestLogger, type RunningService, type Service } from '@retinue/service';
import type { FastifyReply } from 'fastify';
import { Calls } from './calls.js';
import { DaemonProxy } from './daemon-proxy.js';
import { GrpcServer } from './grpc/grpc-server.js';
import { GrpcHealth } from './grpc/health.js';
import { RateLimiter } from './rate-limiter.js';
import { BrokerRoute } from './rest/broker-route.js';
import { Connections } from './rest/connections.js';
import { ConsoleFiles } from './rest/console-files.js';
import { OAuthReturnController } from './rest/oauth-return.controller.js';
import { PagesController } from './rest/pages.controller.js';
import { ProblemFilter, sendProblem } from './rest/problems.js';
import { RestRoutes } from './rest/rest-routes.js';
import { GatewaySettings } from './settings.js';

@Module({
  controllers: [OAuthReturnController, PagesController],
  providers: [Calls, RateLimiter, RestRoutes, BrokerRoute, ConsoleFiles, GrpcServer, GrpcHealth, DaemonProxy],
})
class GatewayModule {}

export const gateway: Service<RunningService & { port: number; grpcPort: number }> = {
  name: 'gateway',
  async start(env, log) {
    const settings = readSettings(GatewaySettings, env);
    const bus = await Bus.connect('gateway', readSettings(BusSettings, env), log);
    const providers = [
      { provide: Bus, useValue: bus },
      { provide: GatewaySettings, useValue: settings },
    ];
    const adapter = new FastifyAdapter({
      bodyLimit: MAX_BODY_BYTES,
      requestTimeout: 120_000,
      trustProxy: settings.trusted_proxies,
      frameworkErrors: (error: Error, _request: unknown, reply: FastifyReply) => sendProblem(reply, error, log),
    });
    const app = await NestFactory.create<NestFastifyApplication>({ module: GatewayModule, providers }, adapter, {
      logger: nestLogger(log),
      abortOnError: false,
      bodyParser: false,
    });
    app.useGlobalFilters(new ProblemFilter(log));
    let isLeaving = false;
    // A kept connection would go on bringing requests past the balancer, and be cut under one of them.
    adapter.getInstance().addHook('onSend', (_request, reply, _payload, done) => {
      if (isLeaving) reply.header('connection', 'close');
      done();
    });
    const connections = new Connections(app.getHttpServer());
    await app.listen(settings.port, settings.host);
    const port = Number(new URL(await app.getUrl()).port);
    const grpcPort = await app.get(GrpcServer).listen();
    log.info({ port, grpc_port: grpcPort }, 'listening');

    return {
      port,
      grpcPort,
      waitingFor: () => Promise.resolve(bus.isConnected ? [] : ['NATS']),
      async stop() {
        isLeaving = true;
        // The broker writes its own head, which the hook above never sees.
        app
          .getHttpServer()
          .prependListener('request', (_request, response) => response.setHeader('connection', 'close'));
        app.get(GrpcHealth).leave();
        await delay(settings.shutdown_delay);
        await connections.endFor(app.close());
        await bus.close();
      },
    };
  },
};
