import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { EVENT_TYPES, SERVICES } from '@retinue/contracts';

function sourceOf(service) {
  const folder = join('services', service, 'src');
  return readdirSync(folder, { recursive: true })
    .filter((file) => file.endsWith('.ts') && !/\.spec\.ts$|migrations/.test(file))
    .map((file) => readFileSync(join(folder, file), 'utf8'))
    .join('\n');
}

describe.each(SERVICES)('%s', (service) => {
  const source = sourceOf(service);
  const declared = Object.keys(EVENT_TYPES).filter((type) => EVENT_TYPES[type].emitters.includes(service));

  it('names every event that it is declared to emit', () => {
    expect(declared.filter((type) => !source.includes(`'${type}'`))).toEqual([]);
  });

  it('is declared to emit every event that it does', () => {
    const emitted = [...source.matchAll(/(?:\.emit|\.record|newEvent)\(\s*'(\w+\.\w+)'/g)].map(([, type]) => type);
    const isOpenToAll = (type) => EVENT_TYPES[type].emitters.includes('any service');
    expect(emitted.filter((type) => !declared.includes(type) && !isOpenToAll(type))).toEqual([]);
  });
});
