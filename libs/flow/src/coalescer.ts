/** Runs a job once per key at a time. Any number of pokes during a run cause one more run. */
export class Coalescer<Key> {
  private readonly running = new Map<Key, { again: boolean; done: Promise<void> }>();

  constructor(
    private readonly job: (key: Key) => Promise<void>,
    private readonly onError: (error: unknown, key: Key) => void,
  ) {}

  poke(key: Key): void {
    const current = this.running.get(key);
    if (current) {
      current.again = true;
      return;
    }
    const state = { again: false, done: Promise.resolve() };
    this.running.set(key, state);
    state.done = this.run(key, state);
  }

  async idle(): Promise<void> {
    await Promise.all([...this.running.values()].map(({ done }) => done));
  }

  private async run(key: Key, state: { again: boolean }): Promise<void> {
    do {
      state.again = false;
      await this.job(key).catch((error: unknown) => this.onError(error, key));
    } while (state.again);
    this.running.delete(key);
  }
}
