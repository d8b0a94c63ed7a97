/** Repeating repair work. A chore never overlaps itself, and a failure waits for its next turn. */
export class Chores {
  private readonly timers: NodeJS.Timeout[] = [];
  private readonly running = new Set<Promise<void>>();

  constructor(private readonly onError: (error: unknown, chore: string) => void) {}

  every(intervalMs: number, name: string, chore: () => unknown): void {
    let busy = false;
    const tick = (): void => {
      if (busy) return;
      busy = true;
      const run: Promise<void> = Promise.resolve()
        .then(chore)
        .catch((error: unknown) => this.onError(error, name))
        .then(() => {
          busy = false;
          this.running.delete(run);
        });
      this.running.add(run);
    };
    this.timers.push(setInterval(tick, intervalMs));
  }

  async stop(): Promise<void> {
    this.timers.forEach(clearInterval);
    await Promise.all(this.running);
  }
}
