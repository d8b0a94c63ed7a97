import { TimeColumn } from '@retinue/store';
import { Column, Entity, PrimaryColumn } from 'typeorm';

/** A code can be exchanged once for a token. A person has at most one of each kind. */
@Entity('sign_in_codes')
export class SignInCodeRow {
  @PrimaryColumn('bytea') hash!: Buffer;
  @Column('uuid') user_id!: string;
  /** A code that the operator did not issue was approved by the person, for a program of theirs. */
  @Column('boolean') from_operator!: boolean;
  /** The operator says that the link goes to whoever holds the account now, so it hands nothing over. */
  @Column('boolean') for_same_person!: boolean;
  /** This ends with the token that made it, if one did. */
  @Column('uuid', { nullable: true }) minted_by!: string | null;
  @TimeColumn() expires_at!: string;
}
