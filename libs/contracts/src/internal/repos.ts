import { declarationsOf } from './declarations.js';

const { read, handlers } = declarationsOf('repos');

/** Answers with the URL as the workspace spells it. Fails if the workspace has no such repository. */
export const findRepository = read<{ workspace_id: string; url: string }, { id: string; url: string }>(
  'findRepository',
);

export const reposHandlers = handlers({
  forgetWorkspace: ['workspace.deleted'],
});
