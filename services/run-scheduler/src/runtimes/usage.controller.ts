import { Controller } from '@nestjs/common';
import { Handles } from '@retinue/bus';
import {
  getRuntimeActivity,
  getRuntimeUsage,
  type DailyUsage,
  type GetRuntimeUsage,
  type HourlyActivity,
  type Member,
} from '@retinue/contracts';
import { Store } from '@retinue/store';
import { RuntimeViews } from './runtime-views.js';

const DEFAULT_DAYS = 90;
const RECENT = `runtime_id = $1 AND dispatched_at > now() - make_interval(days => $2)`;
const TOTALS = ['input_tokens', 'output_tokens', 'cache_read_tokens', 'cache_write_tokens']
  .map((count) => `least(sum((used ->> '${count}')::float8), ${Number.MAX_SAFE_INTEGER}) AS ${count}`)
  .join(', ');

@Controller()
export class UsageController {
  constructor(
    private readonly store: Store,
    private readonly views: RuntimeViews,
  ) {}

  @Handles(getRuntimeUsage)
  async usage({ runtime_id, days = DEFAULT_DAYS }: GetRuntimeUsage, actor: Member) {
    await this.views.getManaged(runtime_id, actor);
    const items = await this.store.query<DailyUsage>(
      `SELECT to_char(dispatched_at AT TIME ZONE 'UTC', 'YYYY-MM-DD') AS date, used ->> 'model' AS model, ${TOTALS}
       FROM tasks, jsonb_array_elements(usage) AS used WHERE ${RECENT} GROUP BY 1, 2 ORDER BY 1 DESC, 2`,
      [runtime_id, days],
    );
    return { items };
  }

  @Handles(getRuntimeActivity)
  async activity({ runtime_id, days = DEFAULT_DAYS }: GetRuntimeUsage, actor: Member) {
    await this.views.getManaged(runtime_id, actor);
    const items = await this.store.query<HourlyActivity>(
      `SELECT extract(hour FROM dispatched_at AT TIME ZONE 'UTC')::integer AS hour, count(*)::integer FROM tasks WHERE ${RECENT} GROUP BY 1 ORDER BY 1`,
      [runtime_id, days],
    );
    return { items };
  }
}
