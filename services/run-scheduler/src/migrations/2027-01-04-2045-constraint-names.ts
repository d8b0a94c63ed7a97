import { sqlMigration } from '@retinue/store';

/** Postgres keeps these names when their tables are renamed. Which constraints have one depends on its version. */
export const constraintNames = sqlMigration(
  'ConstraintNames',
  '2027-01-04T20:45Z',
  `DO $$
   DECLARE stale record;
   BEGIN
     FOR stale IN
       SELECT conrelid::regclass AS relation, conname, relname || substring(conname FROM '^(?:lanes|setbacks)(_.*)') AS renamed
       FROM pg_constraint JOIN pg_class ON pg_class.oid = conrelid
       WHERE conrelid IN ('scheduled_agents'::regclass, 'runtime_cooldowns'::regclass) AND conname ~ '^(lanes|setbacks)_'
     LOOP
       EXECUTE format('ALTER TABLE %s RENAME CONSTRAINT %I TO %I', stale.relation, stale.conname, stale.renamed);
     END LOOP;
   END $$;
   ALTER INDEX lanes_runtime_id_idx RENAME TO scheduled_agents_runtime_id_idx;`,
);
