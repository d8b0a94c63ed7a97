import { declarationsOf } from './declarations.js';

const { handlers } = declarationsOf('audit');

export const auditHandlers = handlers({
  record: 'audited',
});
