import { Column, Entity, PrimaryColumn } from 'typeorm';

/** An identity links one of a provider's users to a person's account. */
@Entity('identities')
export class IdentityRow {
  @PrimaryColumn('text') issuer!: string;
  @PrimaryColumn('text') subject!: string;
  @Column('uuid') user_id!: string;
}
