import type { MessageHandler } from '@nestjs/microservices';
import { EVENT_HANDLERS, EVENT_TYPES, type DomainEvent, type EventHandler, type ServiceName } from '@retinue/contracts';
import { consumerNameOf } from './consumers.js';
import { invoke } from './handlers.js';

/** A declared handler, with the method that does its work. */
export interface Reaction {
  handler: EventHandler;
  handle: (event: DomainEvent) => Promise<unknown>;
}

export const handlersOf = (service: ServiceName): EventHandler[] =>
  EVENT_HANDLERS.filter((handler) => handler.service === service);

/** Pairs a service's declared handlers with its methods. It throws, and so stops the boot, if one could never fire. */
export function reactionsOf(service: ServiceName, methods: Map<string, MessageHandler>): Reaction[] {
  const handlers = handlersOf(service);
  const declarations = `libs/contracts/src/internal/${service}.ts`;
  for (const [pattern, { isEventHandler }] of methods) {
    if (isEventHandler && !handlers.some((handler) => consumerNameOf(handler) === pattern))
      throw new Error(
        `${service} has a method for ${pattern}, which is not its handler. Declare one in ${declarations}.`,
      );
  }
  return handlers.map((handler) => {
    const { name, events } = handler;
    if (events !== 'audited' && (events.length === 0 || events.some((type) => !Object.hasOwn(EVENT_TYPES, type))))
      throw new Error(
        `${service}'s handler ${name} must take one or more declared events. List them in ${declarations}.`,
      );
    const method = methods.get(consumerNameOf(handler));
    if (!method)
      throw new Error(
        `${service} has no method for its handler ${name}. Put @OnEvent on a method of a controller that its module ` +
          `lists, or remove the handler from ${declarations}.`,
      );
    return { handler, handle: (event) => invoke(method, event) };
  });
}
