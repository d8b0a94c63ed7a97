export { CREDENTIAL } from './credential-forms.js';
export * from './keyring.js';
export * from './masker.js';
export * from './run-secrets.js';
export * from './secret-values.js';
export * from './server-secrets.js';
export * from './tokens.js';
