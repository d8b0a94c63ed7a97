import { TimeColumn } from '@retinue/store';
import { Column, Entity, PrimaryColumn } from 'typeorm';

@Entity('attempts')
export class PasswordGuessesRow {
  /** The key names an account, a network address, or a pair of the two. */
  @PrimaryColumn('text') key!: string;
  @Column('integer') count!: number;
  @TimeColumn() since!: string;
}
