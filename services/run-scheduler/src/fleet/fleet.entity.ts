import type { Model, Runtime, RuntimeMetadata, RuntimeMode } from '@retinue/contracts';
import { PositionColumn, TimeColumn } from '@retinue/store';
import { Column, Entity, PrimaryColumn } from 'typeorm';

@Entity('machines')
export class MachineRow {
  @PrimaryColumn('uuid') id!: string;
  @Column('text') daemon_id!: string;
  @Column('text', { nullable: true }) daemon_version!: string | null;
  @Column('text') device_info!: string;
  @Column('integer') max_concurrent_tasks!: number;
  @Column('boolean') online!: boolean;
  /** The machine's owner has allowed these custom profiles. */
  @Column('uuid', { array: true }) profile_ids!: string[];
  @Column('uuid') boot_id!: string;
  @Column('uuid', { nullable: true }) previous_boot_id!: string | null;
  @Column('text') connection!: string;
  @Column('text', { nullable: true }) closed_connection!: string | null;
  /** While a status has this fingerprint, it only moves the two times. Clearing it has the machine registered again. */
  @Column('text', { nullable: true }) fingerprint!: string | null;
  @Column('bigint') status_sent_at!: string;
  @TimeColumn() last_seen_at!: string;
  /** The machine goes offline at this time, unless it is heard from. */
  @TimeColumn() silent_at!: string;
}

/** A runtime keeps these columns while it is deleted, so that it can be restored. */
abstract class LastingRuntimeColumns {
  @PrimaryColumn('uuid') id!: string;
  @PositionColumn() position!: string;
  @Column('uuid') workspace_id!: string;
  @Column('uuid') machine_id!: string;
  @Column('text') provider!: string;
  @Column('uuid', { nullable: true }) profile_id!: string | null;
  @Column('text') name!: string;
  @Column('text', { nullable: true }) custom_name!: string | null;
  @Column('uuid') owner_id!: string;
  @Column('text') runtime_mode!: RuntimeMode;
  @Column('jsonb') metadata!: RuntimeMetadata;
}

@Entity('runtimes')
export class RuntimeRow extends LastingRuntimeColumns {
  @Column('text') visibility!: Runtime['visibility'];
  @Column('jsonb') models!: Model[];
  @TimeColumn({ nullable: true }) models_read_at!: string | null;
  /** This time is null while the runtime is online. */
  @TimeColumn({ nullable: true }) offline_since!: string | null;
  @TimeColumn() created_at!: string;
  @TimeColumn() updated_at!: string;
}

/** A person deleted this runtime, so its machine may not register it again until it is restored. */
@Entity('deleted_runtimes')
export class DeletedRuntimeRow extends LastingRuntimeColumns {
  @TimeColumn() deleted_at!: string;
}

@Entity('profiles')
export class ProfileRow {
  @PrimaryColumn('uuid') id!: string;
  @PositionColumn() position!: string;
  @Column('uuid') workspace_id!: string;
  @Column('text') display_name!: string;
  @Column('text') description!: string;
  @Column('boolean') enabled!: boolean;
  @Column('text') protocol_family!: string;
  @Column('text') command_name!: string;
  @Column('text', { array: true }) fixed_args!: string[];
  @Column('text') fingerprint!: string;
  @Column('uuid') created_by!: string;
  @TimeColumn() created_at!: string;
  @TimeColumn() updated_at!: string;
}
