import { PositionColumn } from '@retinue/store';
import { Column, Entity, PrimaryColumn } from 'typeorm';

/** A grant says who owns an agent, and who else may run it. */
@Entity('grants')
export class GrantRow {
  @PrimaryColumn('uuid') agent_id!: string;
  @PositionColumn() position!: string;
  @Column('uuid') workspace_id!: string;
  @Column('uuid') owner_id!: string;
  @Column('boolean') everyone!: boolean;
  @Column('uuid', { array: true }) member_ids!: string[];
}
