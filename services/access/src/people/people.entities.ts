import { PositionColumn, TimeColumn } from '@retinue/store';
import { Column, Entity, PrimaryColumn } from 'typeorm';

@Entity('users')
export class UserRow {
  @PrimaryColumn('uuid') id!: string;
  @PositionColumn() position!: string;
  @Column('text') email!: string;
  @Column('text') password_hash!: string | null;
  @Column('text') name!: string;
  @TimeColumn() created_at!: string;
}

@Entity('tokens')
export class TokenRow {
  @PrimaryColumn('uuid') id!: string;
  @Column('uuid') user_id!: string;
  @Column('text') name!: string;
  @Column('boolean') is_session!: boolean;
  @Column('bytea') hash!: Buffer;
  @TimeColumn({ nullable: true }) expires_at!: string | null;
  @TimeColumn() created_at!: string;
}
