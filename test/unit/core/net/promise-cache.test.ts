import { PromiseCache } from '../../../../core/net/promise-cache';

test('an answer is shared, and a failure is not', async () => {
  const cache = new PromiseCache();
  await expect(cache.obtain('key', () => Promise.reject(new Error('down')))).rejects.toThrow('down');
  expect(await cache.obtain('key', async () => 'first')).toBe('first');
  expect(await cache.obtain('key', async () => 'second')).toBe('first');
});
