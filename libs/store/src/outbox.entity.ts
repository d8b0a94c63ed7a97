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

/** A durable command that its owner has yet to answer. */
@Entity('outbox_commands')
export class OutboxCommandRow {
  @PrimaryColumn('uuid') id!: string;
  @PositionColumn() position!: string;
  @Column('text') ordered_by!: string;
  @Column('text') subject!: string;
  @Column('json') input!: unknown;
  @TimeColumn() created_at!: string;
  @TimeColumn() tried_at!: string;
}
