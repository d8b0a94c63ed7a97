interface Waiter {
  caller: string;
  start: () => void;
}

/** Runs a few pieces of work at once, and only one for each caller. Callers that wait take turns. */
export class Lanes {
  private readonly running = new Set<string>();
  private waiting: Waiter[] = [];

  /** @param tooLate Makes the error for work that has waited `patienceMs` and not begun. */
  constructor(
    private readonly count: number,
    private readonly patienceMs: number,
    private readonly tooLate: () => Error,
  ) {}

  async run<Result>(caller: string, work: () => Promise<Result>): Promise<Result> {
    if (this.running.has(caller) || this.running.size === this.count) await this.turnOf(caller);
    else this.running.add(caller);
    try {
      return await work();
    } finally {
      this.leave(caller);
    }
  }

  private turnOf(caller: string): Promise<void> {
    return new Promise((resolve, reject) => {
      const giveUp = setTimeout(() => {
        this.waiting = this.waiting.filter((other) => other !== waiter);
        reject(this.tooLate());
      }, this.patienceMs);
      const waiter = {
        caller,
        start: () => {
          clearTimeout(giveUp);
          resolve();
        },
      };
      this.waiting.push(waiter);
    });
  }

  private leave(caller: string): void {
    this.running.delete(caller);
    const others = this.waiting.filter((waiter) => waiter.caller !== caller);
    const line = [...others, ...this.waiting.filter((waiter) => waiter.caller === caller)];
    const next = line.find((waiter) => !this.running.has(waiter.caller));
    this.waiting = line.filter((waiter) => waiter !== next);
    if (!next) return;
    this.running.add(next.caller);
    next.start();
  }
}
