import { PositionColumn, TimeColumn } from '@retinue/store';
import { Column, Entity, PrimaryColumn } from 'typeorm';

/** A turn belongs to an issue or to a chat. Its first task has its id, and the retries of that task belong to it too. */
@Entity('turns')
export class TurnRow {
  @PrimaryColumn('uuid') id!: string;
  @PositionColumn() position!: string;
  @Column('uuid', { nullable: true }) issue_id!: string | null;
  @Column('uuid', { nullable: true }) chat_id!: string | null;
  @Column('uuid') conversation_id!: string;
  @Column('uuid') agent_id!: string;
  @Column('uuid') originator_id!: string;
  @Column('text', { nullable: true }) issue_key!: string | null;
  /** The agent leads this squad in this turn. */
  @Column('uuid', { nullable: true }) squad_id!: string | null;
  /** The chain is named after the action of a person that the turn stems from. */
  @Column('uuid') chain_id!: string;
  /** This counts how often one agent has started another since that action. */
  @Column('integer') links!: number;
  /** An issue's turn is open to more comments until its prompt is prepared. */
  @Column('boolean') open!: boolean;
  /** The size is the length of the comments that the turn answers. */
  @Column('integer') size!: number;
  /** The run replies under this comment, which is the last that called on it. */
  @Column('uuid', { nullable: true }) reply_to!: string | null;
  @TimeColumn() created_at!: string;
}
