import type { RunActor } from '@retinue/contracts';
import { TimeColumn } from '@retinue/store';
import { Column, Entity, PrimaryColumn } from 'typeorm';

/** A machine holds such a token while it checks an agent. */
@Entity('check_tokens')
export class CheckTokenRow {
  @PrimaryColumn('bytea') hash!: Buffer;
  @Column('jsonb') run!: RunActor;
  @TimeColumn() expires_at!: string;
}
