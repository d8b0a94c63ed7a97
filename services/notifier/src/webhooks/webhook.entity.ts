import type { Webhook } from '@retinue/contracts';
import { TimeColumn } from '@retinue/store';
import { Column, Entity, PrimaryColumn } from 'typeorm';

@Entity('webhooks')
export class WebhookRow {
  @PrimaryColumn('uuid') id!: string;
  @Column('uuid') workspace_id!: string;
  @Column('text') name!: string;
  @Column('text', { array: true }) events!: string[];
  @Column('text') sealed_endpoint!: string;
  /** This is null for a webhook from a release that did not keep it, and once that account has been handed over. */
  @Column('uuid', { nullable: true }) url_set_by!: string | null;
  @TimeColumn({ nullable: true }) previous_secret_expires_at!: string | null;
  /** The reason is null while the webhook is enabled. */
  @Column('text', { nullable: true }) disabled_reason!: Webhook['disabled_reason'];
  @TimeColumn({ nullable: true }) failing_since!: string | null;
  /** The receiver has asked for no request until then. */
  @TimeColumn({ nullable: true }) paused_until!: string | null;
  @TimeColumn() created_at!: string;
  @TimeColumn() updated_at!: string;
}
