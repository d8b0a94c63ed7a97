import { Field, text } from '@retinue/contracts';

export class AuditSettings {
  /** The hash chain is keyed, so that write access to the database is not enough to forge it. */
  @Field(text({ min: 32 })) audit_key!: string;
}
