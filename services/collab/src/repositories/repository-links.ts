import type { Bus } from '@retinue/bus';
import { findRepository } from '@retinue/contracts';
import type { Store } from '@retinue/store';
import { RepositoryLinkRow } from './repository-link.entity.js';

/** Returns the id by which an issue can name the workspace's repository at this URL. */
export async function linkRepository(store: Store, bus: Bus, workspace_id: string, url: string): Promise<string> {
  const repository = await bus.ask(findRepository, { workspace_id, url });
  // A row that exists is left alone, because it may say that the repository has just been removed.
  await store.manager
    .createQueryBuilder()
    .insert()
    .into(RepositoryLinkRow)
    .values({ ...repository, workspace_id })
    .orIgnore()
    .execute();
  return repository.id;
}
