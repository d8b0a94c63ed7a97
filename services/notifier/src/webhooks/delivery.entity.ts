import type { WebhookAttempt, WebhookDelivery } from '@retinue/contracts';
import { PositionColumn, TimeColumn } from '@retinue/store';
import { Column, Entity, PrimaryColumn } from 'typeorm';

/** A delivery is one event for one webhook. */
@Entity('deliveries')
export class DeliveryRow {
  @PrimaryColumn('uuid') id!: string;
  @PositionColumn() position!: string;
  @Column('uuid') webhook_id!: string;
  @Column('uuid') event_id!: string;
  @Column('text') event_type!: string;
  /** `json` keeps the text, so that every attempt sends the same bytes. */
  @Column('json') payload!: object;
  @Column('text') status!: WebhookDelivery['status'];
  /** A test or a redelivery is one attempt, which is made even if the webhook is disabled. */
  @Column('boolean') is_manual!: boolean;
  @Column('integer') tries!: number;
  @Column('jsonb') attempts!: WebhookAttempt[];
  /** During an attempt, this is when its lease ends. */
  @TimeColumn({ nullable: true }) next_attempt_at!: string | null;
  @TimeColumn() created_at!: string;
  @TimeColumn({ nullable: true }) ended_at!: string | null;
}
