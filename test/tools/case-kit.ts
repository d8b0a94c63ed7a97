import { randomUUID } from 'node:crypto';

/** A word that appears nowhere else, and that no masking takes for a secret. */
export const marker = (name) => `${name}${randomUUID().slice(0, 8)}`;

export const notices = ({ messages }) => messages.flatMap(({ type, content }) => (type === 'error' ? [content] : []));

export const only =
  (...ids) =>
  ({ id }) =>
    ids.includes(id);
