import { sqlMigration } from '@retinue/store';

export const subjects = sqlMigration(
  'Subjects',
  '2027-01-04T20:40Z',
  `CREATE INDEX ON records (workspace_id, coalesce(details ->> 'issue_id', details ->> 'squad_id', details ->> 'server_id', details ->> 'profile_id',
         details ->> 'webhook_id', details ->> 'token_id', details ->> 'skill_id', details ->> 'runtime_id'), seq)
       WHERE action IN ('issue.created', 'squad.created', 'mcp_server.added', 'mcp_server.updated', 'profile.created',
         'webhook.created', 'webhook.updated', 'join_token.created', 'skill.created', 'runtime.deleted')`,
);
