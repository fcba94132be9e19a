/**
 * Runs `task` on every item whose prerequisites have succeeded, independent ones at the same time.
 * Resolves once nothing is running, to whether all succeeded.
 */
export async function inOrder<T>(
  items: readonly T[],
  needs: (item: T, other: T) => boolean,
  task: (item: T) => Promise<boolean>,
): Promise<boolean> {
  const results = new Map<T, Promise<boolean>>();
  function start(item: T): Promise<boolean> {
    const started = results.get(item);
    if (started) return started;
    // Resources left by different versions of a template can need each other. This placeholder breaks the cycle.
    results.set(item, Promise.resolve(true));
    const prerequisites = items.filter((other) => needs(item, other)).map(start);
    const result = Promise.all(prerequisites).then((outcomes) => outcomes.every(Boolean) && task(item));
    results.set(item, result);
    return result;
  }
  return (await Promise.all(items.map(start))).every(Boolean);
}
