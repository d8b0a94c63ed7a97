import { Entity, PrimaryColumn } from 'typeorm';

@Entity('enrolments')
export class EnrolmentRow {
  @PrimaryColumn('uuid') machine_id!: string;
  @PrimaryColumn('uuid') workspace_id!: string;
}
