import { Controller } from '@nestjs/common';
import { Answers } from '@retinue/bus';
import { eraseByOrigin, readOutcomes, type QueryInput, type ReadOutcomes } from '@retinue/contracts';
import { Store } from '@retinue/store';
import { Cancellations, ofOrigin } from '../runs/cancellations.js';
import { eraseWords } from './deletion.queries.js';
import { readTaskOutcomes } from './outcomes.queries.js';
import { wholeAnswer } from './whole-answer.js';

/** Lets the service that started runs read what they said, or have it erased. */
@Controller()
export class OutcomesController {
  constructor(
    private readonly store: Store,
    private readonly cancellations: Cancellations,
  ) {}

  @Answers(readOutcomes)
  async read(asked: ReadOutcomes) {
    const outcomes = await readTaskOutcomes(this.store, asked);
    return outcomes.map(({ said, ...outcome }) => ({ ...outcome, text: wholeAnswer(said, outcome.text) }));
  }

  @Answers(eraseByOrigin)
  async erase({ origin, error, actor }: QueryInput<typeof eraseByOrigin>) {
    await this.cancellations.cancelAll(ofOrigin(origin), { error, actor });
    await this.store.longTransaction((transaction) => eraseWords(transaction, origin, error));
    return null;
  }
}
