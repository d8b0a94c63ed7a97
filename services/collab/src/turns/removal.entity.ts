import { TimeColumn } from '@retinue/store';
import { Column, Entity, PrimaryColumn } from 'typeorm';

/** A deleted issue or chat is remembered for as long as its directories are kept. */
@Entity('removals')
export class RemovalRow {
  @PrimaryColumn('uuid') id!: string;
  @Column('text') kind!: 'issue' | 'chat';
  @TimeColumn() created_at!: string;
}
