import { isRecord, RetinueError } from '@retinue/contracts';
import { messagesIn } from '@retinue/formats/mcp-messages';

const MAX_BATCH = 100;
const MAX_NAME_LENGTH = 200;

/** Some servers read keys in any letter case, and would then run a call other than the one that was recorded. */
function fieldOf(object: unknown, key: string): unknown {
  if (!isRecord(object)) return undefined;
  if (Object.keys(object).some((other) => other !== key && other.toUpperCase() === key.toUpperCase()))
    throw RetinueError.invalid('body', `must spell "${key}" in lower case`);
  return object[key];
}

/** Returns the names of the tools that a message, or a batch of them, calls. */
export function toolsCalledIn(body: string): string[] {
  const messages = messagesIn(body);
  if (messages.length > MAX_BATCH) throw RetinueError.invalid('body', `must hold at most ${MAX_BATCH} messages`);
  return messages
    .filter((message) => fieldOf(message, 'method') === 'tools/call')
    .map((message) => {
      const name = fieldOf(fieldOf(message, 'params'), 'name');
      if (typeof name !== 'string' || name.length > MAX_NAME_LENGTH || /[\p{Cc}\p{Cs}]/u.test(name))
        throw RetinueError.invalid('params.name', `must be a tool's name, of at most ${MAX_NAME_LENGTH} characters`);
      return name;
    });
}
