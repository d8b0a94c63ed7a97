import { Controller } from '@nestjs/common';
import { Answers, Handles } from '@retinue/bus';
import {
  assertRepositoryUrl,
  addRepository,
  causedBy,
  findRepository,
  listRepositories,
  MAX_REPOSITORIES,
  removeRepository,
  RetinueError,
  type AddRepository,
  type ListRepositories,
  type Member,
  type QueryInput,
  type Repository,
  type RepositoryRef,
} from '@retinue/contracts';
import { Store } from '@retinue/store';
import { Feed } from '../live/feed.js';
import { repositoryAt, repositoryNotFound, urlKeyOf } from './repository-rows.js';

@Controller()
export class RepositoriesController {
  constructor(
    private readonly store: Store,
    private readonly feed: Feed,
  ) {}

  @Handles(listRepositories)
  async list({ workspace_id, url }: ListRepositories) {
    const items = await this.store.query<Repository>(
      'SELECT * FROM repositories WHERE workspace_id = $1 AND ($2::uuid IS NULL OR url_key = $2) ORDER BY created_at, id',
      [workspace_id, url && urlKeyOf(url)],
    );
    return { items };
  }

  @Handles(addRepository)
  add({ workspace_id, url, description }: AddRepository, actor: Member) {
    assertRepositoryUrl(url);
    return this.feed.write(actor, async (writing) => {
      const [repository] = await writing.query<Repository & { earlier: number }>(
        `INSERT INTO repositories AS r (workspace_id, url, url_key, description) VALUES ($1, $2, $3, coalesce($4, ''))
         ON CONFLICT (workspace_id, url_key) DO UPDATE SET description = coalesce($4, r.description), updated_at = now()
         RETURNING *, (SELECT count(*)::integer FROM repositories WHERE workspace_id = $1 AND url_key <> $3) AS earlier`,
        [workspace_id, url, urlKeyOf(url), description],
      );
      const { id, earlier } = repository!;
      if (earlier >= MAX_REPOSITORIES)
        throw RetinueError.invalid('url', `cannot be added: a workspace has at most ${MAX_REPOSITORIES} repositories`);
      writing.emit('repository.added', causedBy(actor), { repository_id: id, url: repository!.url });
      writing.note({ type: 'repository', id });
      return repository!;
    });
  }

  @Handles(removeRepository)
  remove({ workspace_id, repository_id }: RepositoryRef, actor: Member) {
    return this.feed.write(actor, async (writing) => {
      const [repository] = await writing.query<Repository>(
        'DELETE FROM repositories WHERE id = $1 AND workspace_id = $2 RETURNING *',
        [repository_id, workspace_id],
      );
      if (!repository) throw repositoryNotFound();
      writing.emit('repository.removed', causedBy(actor), { repository_id, url: repository.url });
      writing.note({ type: 'repository', id: repository_id });
      writing.note({ type: 'issue' });
      return repository;
    });
  }

  @Answers(findRepository)
  async find({ workspace_id, url }: QueryInput<typeof findRepository>) {
    return (await repositoryAt(this.store, workspace_id, url)).url;
  }
}
