import { sqlMigration } from '@retinue/store';

/** Repositories move to repos, and collab keeps only their URLs. The live stream starts afresh in notifier. */
export const handOverRepositories = sqlMigration(
  'HandOverRepositories',
  '2027-01-04T19:05Z',
  `LOCK repositories;
   INSERT INTO handover_rows (table_name, content) SELECT 'repositories', to_json(r) FROM repositories r;
   ALTER TABLE repositories
     DROP url_key, DROP description, DROP created_at, DROP updated_at, ALTER url DROP NOT NULL, ALTER id DROP DEFAULT;
   CREATE INDEX ON repositories (workspace_id);
   DROP TABLE changes, feeds;`,
);
