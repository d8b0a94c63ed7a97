import { record, string, type Loose } from '../loose-json.js';

/** Pairs requests with their replies, for the protocols that have no library of their own. */
export class Calls {
  private readonly waiting = new Map<string, (reply: Loose) => void>();
  private lastId = 0;

  /** @param send Writes the request under this id. */
  ask(send: (id: string) => void): Promise<Loose> {
    const id = String(++this.lastId);
    return new Promise((resolve) => {
      this.waiting.set(id, resolve);
      send(id);
    });
  }

  answer(id: unknown, reply: Loose): void {
    const key = typeof id === 'number' ? String(id) : string(id);
    this.waiting.get(key)?.(reply);
    this.waiting.delete(key);
  }
}

/** For a request that the tool answered with an error. */
export const callError = (error: unknown): Error =>
  new Error(string(record(error).message) || string(error) || 'The tool refused a request.');
