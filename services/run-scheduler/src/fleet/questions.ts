import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { Bus } from '@retinue/bus';
import {
  hasCode,
  isRecord,
  parse,
  RetinueError,
  runtimeOffline,
  uplinkSubject,
  type AnswerPart,
  type MessageClass,
  type Question,
  type Questions as Answers,
  type Runtime,
} from '@retinue/contracts';
import { settlesWithin } from '@retinue/flow';
import { Downlinks } from './downlinks.js';

/** A machine has this long to answer, which is within the deadline of a read that may be waiting on it. */
const PATIENCE_MS = 9_000;
/** These are asked by a call, whose deadline is longer, and a tool has to be started for them. */
const STARTS_A_TOOL: (keyof Answers)[] = ['models', 'check'];
const TOOL_PATIENCE_MS = 23_000;
const MAX_ANSWER_LENGTH = 48 * 1024 * 1024;

/** Asks a live daemon about one of its tools. The answer is as untrusted as anything else that it sends. */
@Injectable()
export class Questions {
  constructor(
    private readonly bus: Bus,
    private readonly downlinks: Downlinks,
  ) {}

  async ask<About extends keyof Answers>(
    runtime: Runtime,
    question: { about: About } & Pick<Question, 'skill' | 'check'>,
    shape: MessageClass<Answers[About]>,
  ) {
    if (runtime.status !== 'online') throw runtimeOffline(runtime);
    const failed = (why: string): RetinueError =>
      new RetinueError('runtime_failed', `The runtime "${runtime.name}" ${why}`);
    const { machine_id, provider, profile_id } = runtime;
    const id = randomUUID();

    let text = '';
    let finish!: () => void;
    const answered = new Promise<void>((resolve) => (finish = resolve));
    const subscription = this.bus.subscribe(uplinkSubject(machine_id, `answer.${id}`), (message) => {
      const part = message.json<AnswerPart>();
      if (text.length <= MAX_ANSWER_LENGTH) text += part.text;
      if (part.last) finish();
    });
    this.downlinks.send(machine_id, 'question', { ...question, id, provider, profile_id });
    const inTime = await settlesWithin(
      answered,
      STARTS_A_TOOL.includes(question.about) ? TOOL_PATIENCE_MS : PATIENCE_MS,
    );
    subscription.unsubscribe();
    if (!inTime) throw failed('did not answer in time.');

    try {
      const answer: unknown = JSON.parse(text);
      if (isRecord(answer) && typeof answer.error === 'string')
        throw failed(`could not answer: ${answer.error.slice(0, 500).toWellFormed()}`);
      return parse(shape, answer);
    } catch (error) {
      throw hasCode(error, 'runtime_failed') ? error : failed('gave an answer that could not be read.');
    }
  }
}
