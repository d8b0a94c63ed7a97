import { BatchedReads } from './batched-reads.js';

function readerOf(table) {
  const reads = [];
  const read = async (ids) => {
    reads.push(ids);
    if (ids.includes('bad')) throw new Error('Refused.');
    return table.filter(({ id }) => ids.includes(id));
  };
  return { reads, reader: new BatchedReads(read, ({ id }) => id) };
}

it('gives each caller its own rows, from one read', async () => {
  const [a, b] = [{ id: 'a' }, { id: 'b' }];
  const { reads, reader } = readerOf([a, b]);
  const answers = await Promise.all([reader.many(['B', 'a', 'b']), reader.one('a'), reader.one('c')]);
  expect(answers).toEqual([[b, a], a, undefined]);
  expect(reads).toEqual([['b', 'a', 'c']]);
});

it('fails only the caller whose id is refused', async () => {
  const { reader } = readerOf([{ id: 'a' }]);
  const outcomes = await Promise.allSettled([reader.one('bad'), reader.one('a')]);
  expect(outcomes).toMatchObject([{ status: 'rejected' }, { value: { id: 'a' } }]);
});
