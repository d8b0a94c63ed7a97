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
  /** This person vouches for the reason. An earlier release did not record it for a retry. */
  @Column('uuid', { nullable: true }) originator_id!: string | null;
  @TimeColumn() created_at!: string;
}
