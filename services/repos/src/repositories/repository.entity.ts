import { TimeColumn } from '@retinue/store';
import { Column, Entity, PrimaryColumn } from 'typeorm';

@Entity('repositories')
export class RepositoryRow {
  @PrimaryColumn('uuid') id!: string;
  @Column('uuid') workspace_id!: string;
  @Column('text') url!: string;
  /** The key is a digest that all spellings of one address share. */
  @Column('uuid') url_key!: string;
  @Column('text') description!: string;
  @TimeColumn() created_at!: string;
  @TimeColumn() updated_at!: string;
}
