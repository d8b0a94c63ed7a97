import { TimeColumn } from '@retinue/store';
import { Column, Entity, PrimaryColumn } from 'typeorm';

@Entity('tokens')
export class TokenRow {
  @PrimaryColumn('uuid') id!: string;
  @Column('uuid') user_id!: string;
  @Column('text') name!: string;
  /** A session belongs to a browser. Any other token is a personal one. */
  @Column('boolean') is_session!: boolean;
  /** The person signed in to get it, or approved it in a browser that had. */
  @Column('boolean') from_sign_in!: boolean;
  /** This ends with the token that made it, if one did. */
  @Column('uuid', { nullable: true }) minted_by!: string | null;
  @Column('bytea') hash!: Buffer;
  @TimeColumn({ nullable: true }) expires_at!: string | null;
  @TimeColumn() created_at!: string;
}
