import { Controller } from '@nestjs/common';
import { Answers } from '@retinue/bus';
import { unlinkRepository, type QueryInput } from '@retinue/contracts';
import { Store } from '@retinue/store';
import { RepositoryLinkRow } from './repository-link.entity.js';

@Controller()
export class RepositoryLinksController {
  constructor(private readonly store: Store) {}

  /** It leaves a row even if no issue names the repository, since one may be about to. */
  @Answers(unlinkRepository)
  async unlink({ workspace_id, id }: QueryInput<typeof unlinkRepository>) {
    await this.store.manager.upsert(RepositoryLinkRow, { id, workspace_id, url: null }, ['id']);
    return null;
  }
}
