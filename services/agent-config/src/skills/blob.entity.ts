import { TimeColumn } from '@retinue/store';
import { Column, Entity, PrimaryColumn } from 'typeorm';

/** Skills' files and manifests are stored once each, under their SHA-256. */
@Entity('blobs')
export class BlobRow {
  @PrimaryColumn('text') hash!: string;
  @Column('bytea') content!: Buffer;
  @TimeColumn({ nullable: true }) unused_since!: string | null;
}
