import type { AnswerStatus, UnappliedChange } from '@retinue/contracts';
import { PositionColumn, TimeColumn } from '@retinue/store';
import { Column, Entity, PrimaryColumn } from 'typeorm';

@Entity('chats')
export class ChatRow {
  @PrimaryColumn('uuid') id!: string;
  @Column('uuid') workspace_id!: string;
  @Column('uuid') user_id!: string;
  /** The chat of a draft has no agent. */
  @Column('uuid', { nullable: true }) agent_id!: string | null;
  @Column('text') title!: string;
  @Column('boolean') pinned!: boolean;
  @Column('boolean') archived!: boolean;
  /** Each message gives its chat the next number of a sequence, which orders the list of chats. */
  @Column('bigint') activity!: string;
  @TimeColumn() created_at!: string;
  @TimeColumn() updated_at!: string;
}

/** Each turn of a chat has two messages: the person's, and the answer, which is empty while it is pending. */
@Entity('chat_messages')
export class ChatMessageRow {
  @PrimaryColumn('uuid') id!: string;
  @PositionColumn() position!: string;
  @Column('uuid') chat_id!: string;
  @Column('uuid') turn_id!: string;
  @Column('uuid') task_id!: string;
  @Column('text') role!: 'user' | 'assistant';
  @Column('text') content!: string;
  @Column('text') status!: AnswerStatus;
  @Column('text', { nullable: true }) error!: string | null;
  /** An answer of the Agent Builder proposed these changes, which its draft did not take. */
  @Column('jsonb', { nullable: true }) unapplied!: UnappliedChange[] | null;
  @TimeColumn() created_at!: string;
  @TimeColumn() updated_at!: string;
}
