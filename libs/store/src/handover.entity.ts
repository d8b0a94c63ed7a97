import type { JsonObject } from '@retinue/contracts';
import { Column, Entity } from 'typeorm';
import { PositionColumn } from './columns.js';

/** A row of a table that has moved to another service, until that service has taken it. */
@Entity('handover_rows')
export class HandoverRow {
  @PositionColumn({ primary: true }) position!: string;
  @Column('text') table_name!: string;
  @Column('json') content!: JsonObject;
}
