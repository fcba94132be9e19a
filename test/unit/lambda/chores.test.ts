import { setImmediate } from 'node:timers/promises';
import { Chores } from '../../../lambda/chores';

test('chores wait for their time, and are then done in order, also after one that fails or when they come late', async () => {
  const seen = [];
  const chores = new Chores(({ why }) => seen.push(why));
  chores.add(() => setImmediate().then(() => void seen.push('slow')));
  chores.add(() => Promise.reject(new Error('failed')));
  chores.add(() => void seen.push('last'));
  await setImmediate().then(() => setImmediate());
  expect(seen).toEqual([]);
  await chores.finish();
  expect(seen).toEqual(['slow', 'failed', 'last']);
  chores.add(() => void seen.push('late'));
  await setImmediate();
  expect(seen.at(-1)).toBe('late');
});
