/** What the build throws when a dependency has changed under code that edits or reads its text. */
export function stalePatch(what: string): Error {
  return new Error(`${what} matches nothing. The dependency has changed: update or remove this in scripts/build.`);
}

/** `text.replace`, which must change something. */
export function patch(
  file: string,
  text: string,
  pattern: RegExp | string,
  replace: (match: string, ...groups: string[]) => string,
): string {
  const patched = text.replace(pattern, replace);
  if (patched === text) throw stalePatch(`In ${file}, ${pattern}`);
  return patched;
}
