import { Controller } from '@nestjs/common';
import { Bus, OnEvent } from '@retinue/bus';
import { collabHandlers, type DomainEvent } from '@retinue/contracts';
import { ChatAnswers } from './chats/chat-answers.js';
import { WriteBack } from './issue-runs/write-back.js';
import { readTurns } from './turns/turn-outcomes.js';

/** Puts the result of a turn's task on its issue or in its chat. */
@Controller()
export class TaskEndingsController {
  constructor(
    private readonly bus: Bus,
    private readonly writeBack: WriteBack,
    private readonly answers: ChatAnswers,
  ) {}

  @OnEvent(collabHandlers.writeOutcomeBack)
  async writeOutcomeBack({ actor_type, actor_id, details: { turn_id, task_id } }: DomainEvent<'task.ended'>) {
    if (!turn_id) return;
    const tasks = await readTurns(this.bus, [turn_id]);
    const task = tasks.find((outcome) => outcome.task_id === task_id);
    if (task?.issue_id) await this.writeBack.record(task, actor_type === 'user' ? actor_id : null);
    else await this.answers.record(tasks);
  }
}
