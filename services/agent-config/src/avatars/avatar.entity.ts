import { Column, Entity, PrimaryColumn } from 'typeorm';

@Entity('avatars')
export class AvatarRow {
  @PrimaryColumn('uuid') id!: string;
  @Column('uuid') workspace_id!: string;
  @Column('text') media_type!: string;
  @Column('bytea') content!: Buffer;
}
