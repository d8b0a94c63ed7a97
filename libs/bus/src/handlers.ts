import { Ctx, EventPattern, MessagePattern, Payload } from '@nestjs/microservices';
import type { ActorOf, DomainEvent, EventType, InputOf, Operation, Query, ReplyOf } from '@retinue/contracts';

export const EVERY_EVENT = '*';

/** A method decorator that only compiles on a method of this type. */
type DecoratorFor<Handler> = <Method extends Handler>(
  target: object,
  key: string,
  descriptor: TypedPropertyDescriptor<Method>,
) => void;

const claimed = new Map<string, string>();

function answering(subject: string) {
  return (target: object, key: string, descriptor: PropertyDescriptor): void => {
    const method = `${target.constructor.name}.${key}`;
    const rival = claimed.get(subject);
    if (rival) throw new Error(`${rival} and ${method} both handle ${subject}. Keep one.`);
    claimed.set(subject, method);
    Payload()(target, key, 0);
    Ctx()(target, key, 1);
    MessagePattern(subject)(target, key, descriptor);
  };
}

/** The method gets validated input, and only actors that the operation's policy admits. */
export const Handles = <Op extends Operation>(
  operation: Op,
): DecoratorFor<(input: InputOf<Op>, actor: ActorOf<Op>) => Promise<ReplyOf<Op>>> => answering(operation.subject);

export const Answers = <In, Out>(query: Query<In, Out>): DecoratorFor<(input: In) => Promise<Out>> =>
  answering(query.subject);

/** Delivery is at least once, so the method must be idempotent. */
export const OnEvent = <Type extends EventType = EventType>(
  types: Type[] | typeof EVERY_EVENT,
): DecoratorFor<(event: DomainEvent<Type>) => Promise<void>> => EventPattern(types) as MethodDecorator;
