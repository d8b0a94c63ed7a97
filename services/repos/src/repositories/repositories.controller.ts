import { randomUUID } from 'node:crypto';
import { Controller } from '@nestjs/common';
import { Answers, Handles, OnEvent } from '@retinue/bus';
import {
  addRepository,
  assertRepositoryUrl,
  canonicalUrl,
  causedBy,
  findRepository,
  listRepositories,
  MAX_REPOSITORIES,
  removeRepository,
  reposHandlers,
  RetinueError,
  unlinkRepository,
  type AddRepository,
  type DomainEvent,
  type ListRepositories,
  type Member,
  type QueryInput,
  type RepositoryRef,
} from '@retinue/contracts';
import { derivedId, Store } from '@retinue/store';
import { RepositoryRow } from './repository.entity.js';

const urlKeyOf = (url: string): string => derivedId(canonicalUrl(url));

/** The URL is not repeated, as one that was never accepted may hold a secret. */
const repositoryNotFound = () =>
  new RetinueError(
    'repository_not_found',
    'This workspace has no such repository. An admin can add it with "retinue repo add".',
  );

@Controller()
export class RepositoriesController {
  constructor(private readonly store: Store) {}

  @Handles(listRepositories)
  async list({ workspace_id, url }: ListRepositories) {
    const items = await this.store.manager.find(RepositoryRow, {
      where: { workspace_id, ...(url && { url_key: urlKeyOf(url) }) },
      order: { created_at: 'ASC', id: 'ASC' },
    });
    return { items };
  }

  @Handles(addRepository)
  add({ workspace_id, url, description }: AddRepository, actor: Member) {
    assertRepositoryUrl(url);
    const address = { workspace_id, url_key: urlKeyOf(url) };
    return this.store.transaction(async (transaction) => {
      const { manager } = transaction;
      await transaction.lock(`repositories.${workspace_id}`);
      const { affected } = await manager.update(RepositoryRow, address, { description, updated_at: () => 'now()' });
      if (!affected) {
        if ((await manager.countBy(RepositoryRow, { workspace_id })) >= MAX_REPOSITORIES)
          throw RetinueError.invalid(
            'url',
            `cannot be added: a workspace has at most ${MAX_REPOSITORIES} repositories`,
          );
        await manager.insert(RepositoryRow, { ...address, id: randomUUID(), url, description: description ?? '' });
      }
      const repository = await manager.findOneByOrFail(RepositoryRow, address);
      transaction.emit('repository.added', causedBy(actor), { repository_id: repository.id, url: repository.url });
      return repository;
    });
  }

  /** Collab's answer is awaited, so that the caller's next read of an issue no longer shows the repository. */
  @Handles(removeRepository)
  async remove({ workspace_id, repository_id: id }: RepositoryRef, actor: Member) {
    const { repository, unlinking } = await this.store.transaction(async (transaction) => {
      const found = await transaction.manager.findOne(RepositoryRow, {
        where: { workspace_id, id },
        lock: { mode: 'pessimistic_write' },
      });
      if (!found) throw repositoryNotFound();
      await transaction.manager.delete(RepositoryRow, { id });
      transaction.emit('repository.removed', causedBy(actor), { repository_id: id, url: found.url });
      return { repository: found, unlinking: transaction.command(unlinkRepository, { workspace_id, id }) };
    });
    await unlinking.answer;
    return repository;
  }

  @Answers(findRepository)
  async find({ workspace_id, url }: QueryInput<typeof findRepository>) {
    const found = await this.store.manager.findOneBy(RepositoryRow, { workspace_id, url_key: urlKeyOf(url) });
    if (!found) throw repositoryNotFound();
    return { id: found.id, url: found.url };
  }

  @OnEvent(reposHandlers.forgetWorkspace)
  async forgetWorkspace({ workspace_id }: DomainEvent<'workspace.deleted'>) {
    await this.store.manager.delete(RepositoryRow, { workspace_id });
  }
}
