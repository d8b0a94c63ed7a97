import { BaseRevision, InWorkspace, named, PagedInWorkspace, pageOf } from './common.js';
import type { ErrorCode } from './errors.js';
import type { operationsOf } from './operation.js';
import {
  Field,
  id,
  int,
  json,
  list,
  message,
  Nullable,
  Optional,
  text,
  time,
  type Json,
  type MessageClass,
} from './schema/index.js';

class SettingChange {
  @Field(text()) field!: string;
  @Nullable(json()) before!: Json;
  @Nullable(json()) after!: Json;
}

export class TextRevision {
  @Field(int()) revision!: number;
  @Field(list(text()), 'What it changed. Empty for the first.') changed!: string[];
  @Nullable(id(), 'A person or an agent. Null for the Agent Builder, and where the author is not known.') author_id!:
    string | null;
  @Optional(text(), 'Given for an issue, which agents edit too.') author_name?: string;
  @Field(time()) created_at!: string;
}

export class TextDiff {
  @Field(int()) from!: number;
  @Field(int()) to!: number;
  @Field(list(message(SettingChange)), 'Each has the whole text, as it was at either revision.')
  changes!: SettingChange[];
}

const TextRevisionPage = pageOf(TextRevision);

class AtRevision extends InWorkspace {
  @Field(int({ min: 1 })) revision!: number;
}

export class DiffText extends AtRevision {
  @Optional(int({ min: 1 }), 'The latest by default.') to?: number;
}

class RollBackText extends AtRevision {
  @BaseRevision() base_revision?: number;
}

interface Revised<Noun extends string, Key extends string, Out extends object, W extends 'member' | 'admin'> {
  noun: Noun;
  /** This completes the summaries, as in "List the revisions of an issue's title and description". */
  texts: string;
  path: `/${string}`;
  /** These are the field that names the thing, and its declaration. A workspace needs none beyond its own. */
  key?: [Key, PropertyDecorator];
  who: W;
  output: MessageClass<Out>;
  errors: ErrorCode[];
}

/** Declares the three operations of anything that keeps its earlier text. */
export function revisionOperations<
  Noun extends string,
  Out extends object,
  W extends 'member' | 'admin',
  Key extends string = never,
>(
  call: ReturnType<typeof operationsOf>['call'],
  { noun, texts, path, key, who, output, errors }: Revised<Noun, Key, Out, W>,
) {
  function input<Base extends object>(name: string, base: MessageClass<Base>) {
    class Input extends (base as MessageClass) {}
    key?.[1](Input.prototype, key[0]);
    return named(name, Input) as MessageClass<Base & Record<Key, string>>;
  }
  return {
    list: call(`list${noun}Revisions`, {
      summary: `List the revisions of ${texts}, newest first`,
      route: `GET ${path}/revisions`,
      who,
      input: input(`List${noun}Revisions`, PagedInWorkspace),
      output: TextRevisionPage,
      errors,
    }),
    diff: call(`diff${noun}Revisions`, {
      summary: `Compare two revisions of ${texts}`,
      route: `GET ${path}/revisions/{revision}/diff`,
      who,
      input: input(`Diff${noun}Revisions`, DiffText),
      output: TextDiff,
      errors: [...errors, 'revision_not_found'],
    }),
    rollBack: call(`rollBack${noun}`, {
      summary: `Save an earlier revision of ${texts} as a new one`,
      route: `POST ${path}/revisions/{revision}/rollback`,
      who,
      input: input(`RollBack${noun}`, RollBackText),
      output,
      errors: [...errors, 'revision_not_found', 'revision_stale'],
    }),
  };
}
