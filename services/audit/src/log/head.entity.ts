import { Column, Entity, PrimaryColumn } from 'typeorm';

/** A head says where a workspace's log ends. */
@Entity('heads')
export class HeadRow {
  @PrimaryColumn('uuid') workspace_id!: string;
  @Column('bigint') seq!: string;
  @Column('text') hash!: string;
  @Column('text') seal!: string;
}
