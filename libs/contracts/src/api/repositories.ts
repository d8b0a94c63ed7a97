import { InWorkspace, listOf } from '../common.js';
import { operationsOf } from '../operation.js';
import { Field, id, Optional, text, time } from '../schema/index.js';

const { call } = operationsOf('repos', 'Repositories');

export const MAX_REPOSITORIES = 1_000;

export const repositoryUrl = (min = 1) => text({ min, max: 2_000, trim: true });

/** Git reads a leading `-` as an option, and the other characters left out here as revision syntax. */
export const repositoryRef = () =>
  text({
    max: 255,
    trim: true,
    pattern: { regex: /^(?![-/])(?!.*(\.\.|@\{))[^\x00-\x20\x7f~^:?*[\\]*$/, means: 'a branch, a tag or a commit' },
  });

export class Repository {
  @Field(id()) id!: string;
  @Field(id()) workspace_id!: string;
  @Field(text()) url!: string;
  @Field(text()) description!: string;
  @Field(time()) created_at!: string;
  @Field(time()) updated_at!: string;
}

export class ListRepositories extends InWorkspace {
  @Optional(repositoryUrl(), 'Only the one at this address, with or without `.git` or a last slash.') url?: string;
}

export const listRepositories = call('listRepositories', {
  summary: 'List the git repositories that agents may check out',
  route: 'GET /workspaces/{workspace_id}/repositories',
  who: 'member',
  runToken: true,
  input: ListRepositories,
  output: listOf(Repository),
});

export class AddRepository extends InWorkspace {
  @Field(repositoryUrl(), 'An https, ssh or file URL, `user@host:path`, or an absolute path. It holds no credentials.')
  url!: string;
  @Optional(text({ max: 1_000 }), 'Agents can read it.') description?: string;
}

export const addRepository = call('addRepository', {
  summary: 'Add a repository. Adding one that is there already changes only its description',
  route: 'POST /workspaces/{workspace_id}/repositories',
  who: 'admin',
  creates: true,
  input: AddRepository,
  output: Repository,
});

export class RepositoryRef extends InWorkspace {
  @Field(id()) repository_id!: string;
}

export const removeRepository = call('removeRepository', {
  summary: 'Remove a repository, also from the issues that name it. Checkouts on machines stay',
  route: 'DELETE /workspaces/{workspace_id}/repositories/{repository_id}',
  who: 'admin',
  input: RepositoryRef,
  output: Repository,
  errors: ['repository_not_found'],
});
