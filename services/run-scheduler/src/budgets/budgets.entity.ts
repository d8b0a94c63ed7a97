import type { ModelPrice, MonthlyBudget } from '@retinue/contracts';
import { Column, Entity, PrimaryColumn } from 'typeorm';

@Entity('workspace_budgets')
export class WorkspaceBudgetRow {
  @PrimaryColumn('uuid') workspace_id!: string;
  @Column('jsonb') budget!: MonthlyBudget;
  @Column('jsonb') prices!: ModelPrice[];
}

/** This is one month's total, which grows as runs report their usage. */
@Entity('spending')
export class SpendingRow {
  /** The spender is an agent or a workspace. */
  @PrimaryColumn('uuid') spender_id!: string;
  @PrimaryColumn('date') month!: string;
  @Column('uuid') workspace_id!: string;
  @Column('numeric') tokens!: string;
  @Column('numeric') usd!: string;
}
