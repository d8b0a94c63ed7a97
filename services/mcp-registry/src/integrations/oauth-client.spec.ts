import { clientMetadataOf } from './oauth-client.controller.js';

it.each([
  ['http://127.0.0.1:7420', 'native'],
  ['http://localhost:7420', 'native'],
  ['http://[::1]:7420', 'native'],
  ['https://localhost.example.com', 'web'],
])('at %s, Retinue is a %s application', (publicUrl, type) => {
  expect(clientMetadataOf(publicUrl).application_type).toBe(type);
});
