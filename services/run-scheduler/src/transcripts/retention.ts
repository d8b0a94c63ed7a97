import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Jobs } from '@retinue/service';
import { Store } from '@retinue/store';
import { SchedulerSettings } from '../settings.js';
import { expireSomeTranscripts } from './deletion.queries.js';

/** One batch a second clears a long history without crowding out the runs. */
const BATCH_EVERY_MS = 1_000;

/** Deletes the transcripts of tasks that ended long ago, if the operator has set a retention. The tasks stay. */
@Injectable()
export class Retention implements OnModuleInit {
  constructor(
    private readonly store: Store,
    private readonly jobs: Jobs,
    private readonly settings: SchedulerSettings,
  ) {}

  onModuleInit(): void {
    const { transcript_retention: retention } = this.settings;
    if (retention)
      this.jobs.repeating('expire transcripts', BATCH_EVERY_MS, () => expireSomeTranscripts(this.store, retention));
  }
}
