import type { Client } from '@retinue/client';
import type { Command } from 'commander';
import { isUuid, taskId } from './references.js';
import type { Session } from './session.js';

type Resolver = (api: Client, start: string, flags: { issue?: string }) => Promise<string>;

/** By the argument's name. Tasks and comments have no names, and are too many to list, so the server finds them. */
const RESOLVERS: Record<string, Resolver> = {
  'task-id': (api, start, { issue }) => taskId(api, issue, start),
  'comment-id': async (api, comment_id) => (await api.getComment({ comment_id })).id,
};

/** Gives a command's action the whole id, wherever the person gave the start of one. */
export async function completeIds(command: Command, session: Session): Promise<void> {
  for (const [index, argument] of command.registeredArguments.entries()) {
    const resolve = RESOLVERS[argument.name()];
    const given: unknown = command.processedArgs[index];
    if (resolve && typeof given === 'string' && !isUuid(given))
      command.processedArgs[index] = await resolve(session.api, given, command.opts());
  }
}
