import { identityFrom } from './claims.js';

const GOOGLE = 'https://accounts.google.com';
const token = (claims) => ({ iss: 'https://id.example.com', sub: '1', email: 'a@example.com', ...claims });

it.each([
  ['a standard token', [token({ email_verified: true })], 'a@example.com'],
  ['a flag that is text', [token({ email_verified: 'true', email: 'A@Example.com' })], 'a@example.com'],
  ["Entra ID's flag", [token({ xms_edov: true })], 'a@example.com'],
  ["Entra ID's flag as a digit", [token({ xms_edov: '1' })], 'a@example.com'],
  ['UserInfo alone', [token(), { email: 'b@example.com', email_verified: true }], 'b@example.com'],
  ['Google Workspace', [token({ iss: GOOGLE, email_verified: true, hd: 'example.com' })], 'a@example.com'],
  ['Gmail', [token({ iss: GOOGLE, email_verified: true, email: 'a@gmail.com' })], 'a@gmail.com'],
  [
    'a Kelvin sign, as no "k"',
    [token({ email_verified: true, email: '\u212Aim@example.com' })],
    '\u212Aim@example.com',
  ],
])('takes the address from %s', (_, sources, email) => {
  expect(identityFrom(sources).email).toBe(email);
});

it.each([
  ['no flag', [token()], 'no verified email'],
  ['a flag that is the text "false"', [token({ email_verified: 'false' })], 'no verified email'],
  ['a flag that is the digit 0', [token({ xms_edov: '0' })], 'no verified email'],
  ['an unset flag at a domain that is not trusted', [token(), token({ email_verified: false })], 'TRUSTED_DOMAINS'],
  ['a flag with no address beside it', [token(), { email_verified: true }], 'no verified email'],
  ['a private Google account at a work address', [token({ iss: GOOGLE, email_verified: true })], 'private Google'],
  ['groups too many to list', [token({ xms_edov: true, _claim_names: { groups: 'src1' } })], 'more groups'],
])('refuses %s', (_, sources, words) => {
  expect(() => identityFrom(sources, { groupsClaim: 'groups', trustedDomains: ['staff.example.com'] })).toThrow(words);
});

it.each([
  [
    ['/a', 7, 'b'],
    ['/a', 'b'],
  ],
  ['only', ['only']],
  [undefined, []],
])('reads the groups %j', (roles, groups) => {
  expect(identityFrom([token({ email_verified: true, roles })], { groupsClaim: 'roles' }).groups).toEqual(groups);
});

it('takes an address at a trusted domain without the flag, unless it is a private Google account', () => {
  const reading = { trustedDomains: ['example.com'] };
  expect(identityFrom([token()], reading).email).toBe('a@example.com');
  expect(identityFrom([token(), token({ email_verified: false })], reading).email).toBe('a@example.com');
  expect(() => identityFrom([token({ iss: GOOGLE })], reading)).toThrow('private Google');
});
