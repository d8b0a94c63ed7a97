/** How each kind of error shows in each interface. `grpc` is a canonical gRPC status code. */
const ERROR_KINDS = {
  invalid: { http: 400, grpc: 3, exit: 5, title: 'Invalid request' },
  unauthenticated: { http: 401, grpc: 16, exit: 3, title: 'Not signed in' },
  forbidden: { http: 403, grpc: 7, exit: 3, title: 'Not allowed' },
  not_found: { http: 404, grpc: 5, exit: 4, title: 'Not found' },
  bad_method: { http: 405, grpc: 12, exit: 1, title: 'Method not allowed' },
  exists: { http: 409, grpc: 6, exit: 1, title: 'Already exists' },
  conflict: { http: 409, grpc: 9, exit: 1, title: 'Conflict' },
  too_large: { http: 413, grpc: 8, exit: 5, title: 'Too large' },
  throttled: { http: 429, grpc: 8, exit: 1, title: 'Too many requests' },
  internal: { http: 500, grpc: 13, exit: 1, title: 'Internal error' },
  unavailable: { http: 503, grpc: 14, exit: 1, title: 'Unavailable' },
} as const;

export const ERROR_CODES = {
  invalid_input: 'invalid',
  body_too_large: 'too_large',
  unauthenticated: 'unauthenticated',
  forbidden: 'forbidden',
  route_not_found: 'not_found',
  method_not_allowed: 'bad_method',
  internal: 'internal',
  unavailable: 'unavailable',
  rate_limited: 'throttled',
  idempotency_key_reused: 'conflict',
  already_created: 'exists',
  event_not_found: 'not_found',

  workspace_not_found: 'not_found',
  workspace_slug_taken: 'exists',
  member_not_found: 'not_found',
  already_member: 'exists',
  last_owner: 'conflict',
  invitation_not_found: 'not_found',
  too_many_attempts: 'throttled',
  link_invalid: 'unauthenticated',
  sign_in_refused: 'unauthenticated',
  sign_in_method_off: 'conflict',
  token_not_found: 'not_found',
  machine_not_found: 'not_found',

  agent_not_found: 'not_found',
  agent_name_taken: 'exists',
  agent_archived: 'conflict',
  agent_unbound: 'conflict',
  revision_stale: 'conflict',
  revision_not_found: 'not_found',
  plan_stale: 'conflict',
  credential_in_export: 'conflict',
  restriction_not_held: 'conflict',
  skill_not_found: 'not_found',
  skill_name_taken: 'exists',
  skill_not_refreshable: 'conflict',
  file_not_found: 'not_found',
  file_exists: 'conflict',
  mcp_server_not_found: 'not_found',
  mcp_server_name_taken: 'exists',
  integration_not_found: 'not_found',
  integration_name_taken: 'exists',
  connection_failed: 'conflict',
  invocation_not_allowed: 'forbidden',

  runtime_not_found: 'not_found',
  runtime_offline: 'conflict',
  runtime_private: 'forbidden',
  runtime_in_use: 'conflict',
  runtime_failed: 'conflict',
  profile_not_found: 'not_found',
  profile_name_taken: 'exists',
  task_not_found: 'not_found',
  task_finished: 'conflict',
  task_unfinished: 'conflict',
  transcript_expired: 'not_found',

  issue_not_found: 'not_found',
  issue_unassigned: 'conflict',
  comment_not_found: 'not_found',
  chat_not_found: 'not_found',
  chat_archived: 'conflict',
  draft_not_found: 'not_found',
  draft_finished: 'conflict',
  reply_pending: 'conflict',
  runtime_is_cloud: 'conflict',
  squad_not_found: 'not_found',
  squad_needs_leader: 'conflict',
  repository_not_found: 'not_found',

  webhook_not_found: 'not_found',
  too_many_webhooks: 'conflict',
  delivery_not_found: 'not_found',
} as const satisfies Record<string, keyof typeof ERROR_KINDS>;

export type ErrorCode = keyof typeof ERROR_CODES;

export interface FieldProblem {
  field: string;
  message: string;
}

/** RFC 9457 problem details. */
export interface Problem {
  type: string;
  title: string;
  status: number;
  code: ErrorCode;
  detail: string;
  errors?: FieldProblem[];
  /** A throttled request may be sent again after this many seconds. */
  retry_after?: number;
}

export const kindOf = (code: ErrorCode) => ERROR_KINDS[ERROR_CODES[code]];

/** An error meant for the caller. Its message must never quote a value that could be a secret. */
export class RetinueError extends Error {
  override readonly name = 'RetinueError';

  constructor(
    readonly code: ErrorCode,
    message: string,
    readonly errors?: FieldProblem[],
    readonly retryAfter?: number,
  ) {
    super(message);
  }

  static invalid(field: string, message: string): RetinueError {
    return RetinueError.invalidFields([{ field, message }]);
  }

  static invalidFields(errors: FieldProblem[]): RetinueError {
    return new RetinueError(
      'invalid_input',
      errors.map(({ field, message }) => `${field} ${message}`).join('; '),
      errors,
    );
  }

  static fromProblem({ code, detail, errors, retry_after }: Problem): RetinueError {
    return new RetinueError(code, detail, errors, retry_after);
  }

  toProblem(): Problem {
    const { title, http } = kindOf(this.code);
    const { code, message: detail, errors, retryAfter: retry_after } = this;
    return { type: `urn:retinue:error:${code}`, title, status: http, code, detail, errors, retry_after };
  }
}

export const hasCode = (error: unknown, ...codes: ErrorCode[]): error is RetinueError =>
  error instanceof RetinueError && codes.includes(error.code);

/** Whether a call that failed with this is known to have changed nothing. */
export const isRefusal = (error: unknown): error is RetinueError =>
  error instanceof RetinueError && kindOf(error.code).http < 500;

/** What is missing and what the caller may not see answer alike, in every service. */
export const workspaceNotFound = () =>
  new RetinueError('workspace_not_found', 'There is no such workspace, or you are not a member of it.');
export const agentNotFound = () =>
  new RetinueError('agent_not_found', 'There is no such agent, or it is not yours to see.');
export const invocationNotAllowed = () =>
  new RetinueError('invocation_not_allowed', 'You may not run this agent. Its owner can give you Access.');
export const agentArchived = () => new RetinueError('agent_archived', 'The agent is archived. Restore it first.');
/** `what` begins the sentence, such as "The agent". */
export const revisionStale = (what: string, revision: number) =>
  new RetinueError('revision_stale', `${what} has changed meanwhile: it is at revision ${revision}.`);
export const runtimeNotFound = () => new RetinueError('runtime_not_found', 'This workspace has no such runtime.');
