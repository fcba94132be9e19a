import type { KubeObject } from './object';

// Under a symbol, so that it is never sent.
const HEAD_ONLY = Symbol('head only');

/** Marks an object of which no more than the kind and metadata could be read. */
export function asHeadOnly(object: KubeObject): KubeObject {
  return { ...object, [HEAD_ONLY]: true };
}

export function isHeadOnly(object: KubeObject): boolean {
  return HEAD_ONLY in object;
}
