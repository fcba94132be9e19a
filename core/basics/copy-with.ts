/** An instance of the same class with some fields changed. It shares all the others, such as caches, with the original. */
export function copyWith<T extends object>(original: T, changes: object): T {
  return Object.assign(Object.create(Object.getPrototypeOf(original) as object) as T, original, changes);
}
