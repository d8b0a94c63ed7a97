import { TimeColumn } from '@retinue/store';
import { Column, Entity, PrimaryColumn } from 'typeorm';

@Entity('join_tokens')
export class JoinTokenRow {
  @PrimaryColumn('uuid') id!: string;
  @Column('uuid') workspace_id!: string;
  @Column('text') name!: string;
  @Column('bytea') hash!: Buffer;
  @Column('uuid') created_by!: string;
  @TimeColumn() created_at!: string;
}
