/** Gives a table a revision, and a second table for an `EarlierTextRow`. Released migrations use this, so it never changes. */
export const keepEarlierText = (table: string, historyTable: string): string =>
  `ALTER TABLE ${table} ADD revision integer NOT NULL DEFAULT 1;
   CREATE TABLE ${historyTable} (
     subject_id uuid REFERENCES ${table} ON DELETE CASCADE,
     revision integer,
     field text,
     replaced jsonb,
     author_id uuid,
     created_at timestamptz NOT NULL DEFAULT now(),
     PRIMARY KEY (subject_id, revision, field)
   );`;
