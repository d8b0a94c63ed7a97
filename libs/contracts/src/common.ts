import { DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE, type Page } from './pages.js';
import {
  bytes,
  Field,
  int,
  list,
  message,
  Nullable,
  oneOf,
  Optional,
  stringMap,
  text,
  type MessageClass,
} from './schema/index.js';

export class Empty {}

export class InWorkspace {
  @Field(text({ min: 1, max: 64 }), "The workspace's id, its slug, or the start of its id.") workspace_id!: string;
}

export class Download {
  @Field(text()) media_type!: string;
  @Field(bytes()) content!: string;
}

/** The input of an operation that sets `rawBody` extends this. */
export class RawRequest {
  @Field(bytes(), "The request's body, exactly as it was sent.") body!: string;
  @Field(stringMap(), 'The headers that sign or describe it, by their names in lower case.') headers!: Record<
    string,
    string
  >;
}

/** Every write takes a key as a header. This lets a message carry it as a field too. */
export const IdempotencyKey = () =>
  Optional(text({ min: 1, max: 255 }), 'A call that is repeated with the same key acts once. Keys last 24 hours.');

export class Keyed {
  @IdempotencyKey() idempotency_key?: string;
}

export const CurrentRevision = () =>
  Field(int(), 'Grows with each change to its text. Send it as `base_revision` with an edit.');

export const BaseRevision = () =>
  Optional(
    int({ min: 1 }),
    'The revision that you read. Text that has changed since then is not replaced: the edit is refused.',
  );

/** Lets a client offer only what will be accepted, without knowing the rules. */
export const Can = (actions: readonly string[], doc = '') =>
  Optional(list(oneOf(actions)), `What you may do with it, when you get or list it. ${doc}`.trim());

export class PagedInWorkspace extends InWorkspace {
  @Optional(int({ min: 1, max: MAX_PAGE_SIZE }), `Items a page; ${DEFAULT_PAGE_SIZE} by default.`) limit?: number;
  @Optional(
    text({ pattern: { regex: /^\d{1,15}$/, means: "a page's next_cursor" } }),
    "The previous page's `next_cursor`.",
  )
  cursor?: string;
}

export const named = <T extends MessageClass>(name: string, messageClass: T): T =>
  Object.defineProperty(messageClass, 'name', { value: name });

export function pageOf<Item extends object>(item: MessageClass<Item>): MessageClass<Page<Item>> {
  class ItemPage {
    @Field(list(message(item))) items!: Item[];
    @Nullable(text(), 'Null on the last page.') next_cursor!: string | null;
  }
  return named(`${item.name}Page`, ItemPage);
}

/** For collections that are small by nature, and always returned whole. */
export function listOf<Item extends object>(item: MessageClass<Item>): MessageClass<{ items: Item[] }> {
  class ItemList {
    @Field(list(message(item))) items!: Item[];
  }
  return named(`${item.name}List`, ItemList);
}
