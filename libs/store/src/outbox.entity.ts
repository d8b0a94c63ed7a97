import type { DomainEvent } from '@retinue/contracts';
import { Column, Entity, PrimaryColumn } from 'typeorm';
import { PositionColumn, TimeColumn } from './columns.js';

@Entity('outbox')
export class OutboxRow {
  @PrimaryColumn('uuid') id!: string;
  @PositionColumn() position!: string;
  @Column('json') event!: DomainEvent;
  @TimeColumn() created_at!: string;
}
