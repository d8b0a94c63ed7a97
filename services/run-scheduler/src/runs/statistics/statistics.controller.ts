import { Controller } from '@nestjs/common';
import { Handles } from '@retinue/bus';
import {
  getRunStatistics,
  getRuntimeActivity,
  getRuntimeUsage,
  type GetRunStatistics,
  type GetRuntimeUsage,
  type Member,
} from '@retinue/contracts';
import { Store } from '@retinue/store';
import { RuntimeViews } from '../../fleet/runtime-views.js';
import { rightsOf } from '../audience.js';
import { countByHour, countRuns, sumUsage } from './statistics.queries.js';

const DAY_MS = 86_400_000;
const DEFAULT_RUNTIME_DAYS = 90;

@Controller()
export class StatisticsController {
  constructor(
    private readonly store: Store,
    private readonly runtimes: RuntimeViews,
  ) {}

  @Handles(getRunStatistics)
  async statistics({ agent_id, days = 30, utc_offset_minutes = 0 }: GetRunStatistics, actor: Member) {
    const offsetMs = utc_offset_minutes * 60_000;
    const firstDay = Math.floor((Date.now() + offsetMs) / DAY_MS) - days + 1;
    const dates = Array.from({ length: days }, (_, day) =>
      new Date((firstDay + day) * DAY_MS).toISOString().slice(0, 10),
    );
    const since = new Date(firstDay * DAY_MS - offsetMs);
    return { ...(await countRuns(this.store, rightsOf(actor), { agent_id, since, utc_offset_minutes })), dates };
  }

  @Handles(getRuntimeUsage)
  async usage({ runtime_id, days = DEFAULT_RUNTIME_DAYS }: GetRuntimeUsage, actor: Member) {
    await this.runtimes.getManaged(runtime_id, actor);
    return { items: await sumUsage(this.store, runtime_id, days) };
  }

  @Handles(getRuntimeActivity)
  async activity({ runtime_id, days = DEFAULT_RUNTIME_DAYS }: GetRuntimeUsage, actor: Member) {
    await this.runtimes.getManaged(runtime_id, actor);
    return { items: await countByHour(this.store, runtime_id, days) };
  }
}
