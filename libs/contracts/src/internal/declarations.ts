/** What services offer each other. No transport exposes any of it, and its input is trusted. */
import type { EventType } from '../event-types.js';
import { isAudited } from '../events.js';
import type { ServiceName } from '../services.js';

interface Call<In, Out> {
  name: string;
  service: ServiceName;
  subject: string;
  /** Whether a request that may have been lost is sent again. */
  isRepeatable: boolean;
  /** This field is never set. It carries the types. */
  signature?: (input: In) => Out;
}

/** A read changes nothing, so it is always safe to send again. */
export type Read<In = never, Out = unknown> = Call<In, Out> & { kind: 'read' };

/** A command changes something. Its handler is idempotent, unless the command is declared with `once`. */
export type Command<In = never, Out = unknown> = Call<In, Out> & { kind: 'command' };

export type InternalCall<In = never, Out = unknown> = Read<In, Out> | Command<In, Out>;

export type QueryInput<Declared> = Declared extends Call<infer In, unknown> ? In : never;

/** A list of types, or `audited` for every event that is. */
type EventChoice<Type extends EventType = EventType> = readonly Type[] | 'audited';

/** One reaction of one service to events. It has a durable consumer of its own. */
export interface EventHandler<Type extends EventType = EventType> {
  name: string;
  service: ServiceName;
  events: EventChoice<Type>;
}

type HandlerFor<Choice> = Choice extends readonly (infer Type extends EventType)[] ? EventHandler<Type> : EventHandler;

export const INTERNAL_CALLS: InternalCall[] = [];

/** Every service knows them all, so whichever boots first can have events kept for the others. */
export const EVENT_HANDLERS: EventHandler[] = [];

export const takesEvent = ({ events }: EventHandler, type: string): boolean =>
  events === 'audited' ? isAudited(type) : events.includes(type as EventType);

export function declarationsOf(service: ServiceName) {
  const locate = (name: string) => ({ name, service, subject: `query.${service}.${name}` });
  return {
    read: <In, Out = null>(name: string): Read<In, Out> => {
      const read: Read<In, Out> = { ...locate(name), kind: 'read', isRepeatable: true };
      INTERNAL_CALLS.push(read);
      return read;
    },

    /** With `once`, a second arrival would do harm. Such a command fails if it is lost, and cannot be made durable. */
    command: <In, Out = null>(name: string, { once = false } = {}): Command<In, Out> => {
      const command: Command<In, Out> = { ...locate(name), kind: 'command', isRepeatable: !once };
      INTERNAL_CALLS.push(command);
      return command;
    },

    /** Each key names a handler, and its value says which events it takes. */
    handlers: <const Choices extends Record<string, EventChoice>>(choices: Choices) => {
      const declared = Object.entries(choices).map(([name, events]) => ({ name, service, events }));
      EVENT_HANDLERS.push(...declared);
      return Object.fromEntries(declared.map((handler) => [handler.name, handler])) as {
        [Name in keyof Choices]: HandlerFor<Choices[Name]>;
      };
    },
  };
}
