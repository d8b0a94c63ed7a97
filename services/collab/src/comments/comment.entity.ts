import type { AuthorType } from '@retinue/contracts';
import { EarlierTextRow, TimeColumn } from '@retinue/store';
import { Column, Entity, PrimaryColumn } from 'typeorm';

@Entity('comments')
export class CommentRow {
  @PrimaryColumn('uuid') id!: string;
  @Column('uuid') workspace_id!: string;
  @Column('uuid') issue_id!: string;
  /** The position is the issue's clock when the comment was written. */
  @Column('integer') position!: number;
  @Column('uuid', { nullable: true }) parent_id!: string | null;
  @Column('uuid') thread_id!: string;
  @Column('text') author_type!: AuthorType;
  @Column('uuid', { nullable: true }) author_id!: string | null;
  @Column('text') content!: string;
  @Column('text', { array: true }) mentioned_names!: string[];
  /** Each person who vouches for the present text is listed with the issue's clock when they began to. */
  @Column('jsonb') vouched_by!: Record<string, number>;
  /** This is the issue's clock when someone last accepted the comment. */
  @Column('integer', { nullable: true }) accepted_clock!: number | null;
  @Column('uuid', { nullable: true }) task_id!: string | null;
  /** A deleted comment keeps its row without its text, so that one that is written back twice does not return. */
  @Column('boolean') deleted!: boolean;
  @Column('integer') revision!: number;
  @TimeColumn({ precision: 3 }) created_at!: string;
  @TimeColumn({ precision: 3 }) updated_at!: string;
}

@Entity('comment_revisions')
export class CommentRevisionRow extends EarlierTextRow {}
