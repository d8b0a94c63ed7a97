import { Column, Entity, PrimaryColumn } from 'typeorm';

/** The repos service owns repositories. This copy of a URL lets an issue be read without asking it. */
@Entity('repositories')
export class RepositoryLinkRow {
  @PrimaryColumn('uuid') id!: string;
  @Column('uuid') workspace_id!: string;
  /** The URL is null once the repository has been removed, and its issues then show none. */
  @Column('text', { nullable: true }) url!: string | null;
}
