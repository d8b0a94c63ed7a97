import type { Role } from '@retinue/contracts';
import { TimeColumn } from '@retinue/store';
import { Column, Entity, PrimaryColumn } from 'typeorm';

@Entity('invitations')
export class InvitationRow {
  @PrimaryColumn('uuid') id!: string;
  @Column('uuid') workspace_id!: string;
  @Column('text') email!: string;
  @Column('text') role!: Role;
  @Column('bytea') hash!: Buffer;
  @Column('uuid') invited_by!: string;
  /** This ends with the token that made it, if one did. */
  @Column('uuid', { nullable: true }) minted_by!: string | null;
  @TimeColumn() expires_at!: string;
}
