/** Repeats work at intervals. A piece of work never overlaps itself, and after a failure it waits for the next interval. */
export class PeriodicWork {
  private readonly timers: NodeJS.Timeout[] = [];
  private readonly running = new Set<Promise<void>>();

  constructor(private readonly onError: (error: unknown, name: string) => void) {}

  every(intervalMs: number, name: string, work: () => unknown): void {
    let busy = false;
    const tick = (): void => {
      if (busy) return;
      busy = true;
      const pass: Promise<void> = Promise.resolve()
        .then(work)
        .catch((error: unknown) => this.onError(error, name))
        .then(() => {
          busy = false;
          this.running.delete(pass);
        });
      this.running.add(pass);
    };
    this.timers.push(setInterval(tick, intervalMs));
  }

  async stop(): Promise<void> {
    this.timers.forEach(clearInterval);
    await Promise.all(this.running);
  }
}
