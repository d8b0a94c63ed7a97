import type { SquadOutcome } from '@retinue/contracts';
import { PositionColumn, TimeColumn } from '@retinue/store';
import { Column, Entity, PrimaryColumn } from 'typeorm';

/** A row records what a squad's leader decided in one task. */
@Entity('squad_activity')
export class SquadActivityRow {
  @PrimaryColumn('uuid') task_id!: string;
  @PositionColumn() position!: string;
  @Column('uuid') issue_id!: string;
  @Column('uuid') squad_id!: string;
  @Column('text') outcome!: SquadOutcome;
  @Column('text') reason!: string;
  @TimeColumn() created_at!: string;
}
