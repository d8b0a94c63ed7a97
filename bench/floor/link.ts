import { credentialsAuthenticator } from '@retinue/bus/accounts';
import { connect } from 'nats';

export const nats = await connect({
  servers: process.env.RETINUE_NATS_URL,
  authenticator: credentialsAuthenticator(process.env.RETINUE_NATS_CREDENTIALS!),
  noAsyncTraces: true,
});

export interface FloorMessage {
  id: string;
  text: string;
}

export const send = (kind: string, message: FloorMessage): void =>
  nats.publish(`floor.${kind}`, JSON.stringify(message));

export const on = (kind: string, listener: (message: FloorMessage) => unknown) =>
  nats.subscribe(`floor.${kind}`, { callback: (_, message) => void listener(message.json()) });
