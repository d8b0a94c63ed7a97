import { Column, Entity, PrimaryColumn } from 'typeorm';

/** A row says that a comment or an assignment called on an agent. Its key lets that happen only once. */
@Entity('triggers')
export class TriggerRow {
  @PrimaryColumn('uuid') source_id!: string;
  @PrimaryColumn('uuid') agent_id!: string;
  @Column('uuid') turn_id!: string;
  @Column('boolean') is_comment!: boolean;
}
