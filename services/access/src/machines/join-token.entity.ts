import { TimeColumn } from '@retinue/store';
import { Column, Entity, PrimaryColumn } from 'typeorm';

@Entity('join_tokens')
export class JoinTokenRow {
  @PrimaryColumn('uuid') id!: string;
  @Column('uuid') workspace_id!: string;
  @Column('text') name!: string;
  @Column('bytea') hash!: Buffer;
  @Column('uuid') created_by!: string;
  /** This ends with the token that made it, if one did. */
  @Column('uuid', { nullable: true }) minted_by!: string | null;
  @TimeColumn({ nullable: true }) expires_at!: string | null;
  @TimeColumn() created_at!: string;
}
