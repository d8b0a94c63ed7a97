import { generateKey, Keyring } from './keyring.js';

describe('Keyring', () => {
  const [older, newer] = [generateKey(), generateKey()];
  const sealed = new Keyring(older).seal({ KEY: 'value' }, 'row 1');

  it('seals with its first key, and opens with any', () => {
    const rotated = new Keyring(`${newer},${older}`);
    expect(rotated.open(sealed, 'row 1')).toEqual({ KEY: 'value' });
    expect(new Keyring(newer).open(rotated.seal('next', 'row 1'), 'row 1')).toBe('next');
  });

  it('refuses a value that was moved to another row, altered, or sealed under an unknown key', () => {
    const altered = sealed.replace(/:(.{40})./, (match, start) => `:${start}${match.endsWith('A') ? 'B' : 'A'}`);
    expect(() => new Keyring(older).open(sealed, 'row 2')).toThrow(/authenticate/);
    expect(() => new Keyring(older).open(altered, 'row 1')).toThrow(/authenticate/);
    expect(() => new Keyring(newer).open(sealed, 'row 1')).toThrow(/not among the secret keys/);
  });
});
