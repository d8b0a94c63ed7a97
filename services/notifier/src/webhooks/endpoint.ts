import { randomBytes } from 'node:crypto';
import { SealedColumn } from '@retinue/store';

/** The URL is sealed too, since many receivers put a token in it. */
export interface Endpoint {
  url: string;
  secret: string;
  previous_secret?: string;
}

export const ENDPOINT = new SealedColumn<Endpoint>('webhooks', 'id', 'sealed_endpoint');

export const newSecret = (): string => `whsec_${randomBytes(32).toString('base64')}`;
