import { PositionColumn, TimeColumn } from '@retinue/store';
import { Column, Entity, PrimaryColumn } from 'typeorm';

@Entity('users')
export class UserRow {
  @PrimaryColumn('uuid') id!: string;
  @PositionColumn() position!: string;
  @Column('text') email!: string;
  /** The provider or the operator has vouched for the address. Any number of other accounts may have it unproved. */
  @Column('boolean') email_proved!: boolean;
  @Column('text', { nullable: true }) password_hash!: string | null;
  @Column('text') name!: string;
  @TimeColumn() created_at!: string;
}
