import { configurationOn } from './run-setup.js';

it.each([
  ['first', { model: 'large', thinking_level: 'high', custom_args: ['-v'] }],
  ['plain', { model: '', thinking_level: '', custom_args: ['-v'] }],
  ['own', { model: 'small', thinking_level: '', custom_args: [] }],
])('configures a run on the runtime "%s"', (runtimeId, settings) => {
  const fallback_runtimes = [{ runtime_id: 'plain' }, { runtime_id: 'own', model: 'small', custom_args: [] }];
  const agent = { runtime_id: 'first', model: 'large', thinking_level: 'high', custom_args: ['-v'], fallback_runtimes };
  expect(configurationOn(runtimeId, agent)).toMatchObject(settings);
  expect(configurationOn(runtimeId, { ...agent, runtime_id: null })).toBeUndefined();
});
