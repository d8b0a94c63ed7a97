import { DraftEdits, parse } from '@retinue/contracts';
import fc from 'fast-check';
import { EMPTY_DRAFT, fits, mergeDraft } from './merge.js';

const [skill, member, stranger] = [1, 2, 3].map((digit) => `0000000${digit}-0000-4000-8000-000000000000`);
const choices = { models: ['small', 'large'], skills: [skill], members: [member] };
const draft = {
  ...EMPTY_DRAFT,
  name: 'Mine',
  model: 'small',
  thinking_level: 'high',
  service_tier: 'fast',
  skill_ids: [skill],
};
const starter = (label, prompt = 'Do it.') => ({ label, prompt });

it.each([
  [{}, {}],
  [{ name: 7, instructions: null, skill_ids: 'all', conversation_starters: ['Hi'], permission_scope: 'public' }, {}],
  [{ custom_env: { KEY: 'x' }, thinking_level: 'low', avatar_url: 'emoji:🦊', runtime_id: stranger }, {}],
  [
    { name: ' Code\nReviewer ', description: 'd'.repeat(300) },
    { name: 'Code Reviewer', description: 'd'.repeat(255) },
  ],
  [{ skill_ids: [stranger] }, { skill_ids: [] }],
  [{ member_ids: [member] }, {}],
  [
    { permission_scope: 'members', member_ids: [stranger, member, member] },
    { permission_scope: 'members', member_ids: [member] },
  ],
  [{ model: 'invented' }, {}],
  [{ model: 'small' }, {}],
  [{ model: 'large' }, { model: 'large', thinking_level: '', service_tier: '' }],
  [
    {
      conversation_starters: [
        starter(' '),
        starter('🦊'.repeat(90), 'p'.repeat(5_000)),
        starter('b'),
        starter('c'),
        starter('d'),
      ],
    },
    { conversation_starters: [starter('🦊'.repeat(80), 'p'.repeat(4_000)), starter('b'), starter('c')] },
  ],
  [{ name: 'Kept', instructions: '🦊'.repeat(100_000) }, { name: 'Kept' }],
])('merges the reply numbered %#', (reply, changes) => {
  expect(mergeDraft(draft, reply, choices, [])).toEqual({ ...draft, ...changes });
});

it("gives a draft that the API would accept, with the person's edits kept, whatever the reply holds", () => {
  const fields = Object.keys(EMPTY_DRAFT);
  const value = fc.oneof(fc.jsonValue(), fc.constantFrom('large', 'members', [member], '\0\ud800', [starter('\0a')]));
  fc.assert(
    fc.property(fc.dictionary(fc.constantFrom(...fields), value), fc.subarray(fields), (reply, edited) => {
      const merged = mergeDraft(draft, reply, choices, edited);
      expect(fits(parse(DraftEdits, merged))).toBe(true);
      for (const field of edited) expect(merged[field]).toEqual(draft[field]);
    }),
    { seed: 1, numRuns: 300 },
  );
});
