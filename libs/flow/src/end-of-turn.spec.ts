import { readTogether } from './end-of-turn.js';

it('gives each caller of one turn its own results from one read', async () => {
  const reads = [];
  const double = readTogether(async (numbers) => {
    reads.push(numbers);
    return numbers.map((number) => number * 2);
  });
  expect(await Promise.all([double([1, 2]), double([]), double([3])])).toEqual([[2, 4], [], [6]]);
  expect(reads).toEqual([[1, 2, 3]]);
});

it('starts a new read for a caller that comes while one is under way', async () => {
  let markStarted;
  const started = new Promise((resolve) => (markStarted = resolve));
  const echo = readTogether((words) => (words[0] === 'stuck' ? new Promise(markStarted) : Promise.resolve(words)));
  void echo(['stuck']);
  await started;
  expect(await echo(['later'])).toEqual(['later']);
});
