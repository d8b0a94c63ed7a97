import { Ctx, EventPattern, MessagePattern, Payload, type MessageHandler } from '@nestjs/microservices';
import type { Actor, ActorOf, DomainEvent, EventHandler, EventType, InternalCall, Operation } from '@retinue/contracts';
import { isObservable, lastValueFrom } from 'rxjs';
import { consumerNameOf } from './consumers.js';
import type { HandlerInput, HandlerReply } from './files.js';

/** A method decorator that only compiles on a method of this type. */
type DecoratorFor<Handler> = <Method extends Handler>(
  target: object,
  key: string,
  descriptor: TypedPropertyDescriptor<Method>,
) => void;

const claimed = new Map<string, string>();

function claim(pattern: string, target: object, key: string): void {
  const method = `${target.constructor.name}.${key}`;
  const rival = claimed.get(pattern);
  if (rival) throw new Error(`${rival} and ${method} both handle ${pattern}. Keep one.`);
  claimed.set(pattern, method);
}

function answering(subject: string) {
  return (target: object, key: string, descriptor: PropertyDescriptor): void => {
    claim(subject, target, key);
    Payload()(target, key, 0);
    Ctx()(target, key, 1);
    MessagePattern(subject)(target, key, descriptor);
  };
}

/** The method gets validated input, and only actors that the operation's policy admits. */
export const Handles = <Op extends Operation>(
  operation: Op,
): DecoratorFor<(input: HandlerInput<Op>, actor: ActorOf<Op>) => Promise<HandlerReply<Op>>> =>
  answering(operation.subject);

/** The method answers another service's read or command. */
export const Answers = <In, Out>(call: InternalCall<In, Out>): DecoratorFor<(input: In) => Promise<Out>> =>
  answering(call.subject);

/** The method does a declared handler's work. Delivery is at least once and in any order, so it must be idempotent. */
export const OnEvent =
  <Type extends EventType>(handler: EventHandler<Type>): DecoratorFor<(event: DomainEvent<Type>) => Promise<void>> =>
  (target, key, descriptor) => {
    claim(consumerNameOf(handler), target, key);
    EventPattern(consumerNameOf(handler))(target, key, descriptor);
  };

/** Calls a method through Nest. One that fails returns an Observable that throws, so its result has to be unwrapped. */
export async function invoke(method: MessageHandler, payload: unknown, actor?: Actor): Promise<unknown> {
  const result: unknown = await method(payload, actor);
  return isObservable(result) ? lastValueFrom(result, { defaultValue: undefined }) : result;
}
