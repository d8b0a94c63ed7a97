import { Column, Entity, JoinColumn, ManyToOne, PrimaryColumn } from 'typeorm';
import { LibraryServerRow } from './library-server.entity.js';

/** An assignment gives a library server to an agent. */
@Entity('assignments')
export class AssignmentRow {
  @PrimaryColumn('uuid') agent_id!: string;
  @PrimaryColumn('uuid') server_id!: string;
  @Column('boolean') enabled!: boolean;
  /** These people's machines may have the server's credentials. Null approves the owner of the machine that next runs the agent. */
  @Column('uuid', { array: true, nullable: true }) approved_for!: string[] | null;

  @ManyToOne(() => LibraryServerRow) @JoinColumn({ name: 'server_id' }) server?: LibraryServerRow;
}
