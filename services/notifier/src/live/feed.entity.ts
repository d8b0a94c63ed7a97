import { Column, Entity, PrimaryColumn } from 'typeorm';

/** A feed numbers one workspace's changes. The live stream's cursors are those numbers. */
@Entity('feeds')
export class FeedRow {
  @PrimaryColumn('uuid') workspace_id!: string;
  /** The head is the position of the latest change. */
  @Column('bigint') head!: string;
  /** A reader whose cursor is below the floor has missed something. */
  @Column('bigint') floor!: string;
  /** A deleted workspace keeps its row, which turns away the changes that are still on their way. */
  @Column('boolean') is_closed!: boolean;
}
