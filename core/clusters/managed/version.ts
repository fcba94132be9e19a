const numbersOf = (version: string): number[] => (version.match(/\d+/g) ?? []).map(Number);

/** Negative if `actual` is older. Only the parts that `wanted` has count, so 1.35.2-gke.100 is at 1.35. */
export function compareVersions(actual: string, wanted: string): number {
  const have = numbersOf(actual);
  return (
    numbersOf(wanted)
      .map((part, index) => (have[index] ?? 0) - part)
      .find(Boolean) ?? 0
  );
}

/** The newest of `offered` that is at `wanted`. */
export function newestAt(wanted: string, offered: readonly string[]): string | undefined {
  return offered
    .filter((version) => compareVersions(version, wanted) === 0)
    .sort(compareVersions)
    .at(-1);
}

/** The wanted version, or else the patch that a cloud may require before it offers the next minor version at all. */
export function nextVersion(current: string, wanted: string, offered: readonly string[]): string | undefined {
  const [major, minor = 0] = numbersOf(current);
  const next = `${major}.${minor + 1}`;
  const needsPatch = compareVersions(wanted, next) === 0 && !newestAt(next, offered);
  return newestAt(needsPatch ? `${major}.${minor}` : wanted, offered);
}
