import type { Mapping } from '../contract/schema';
import { field, type KubeObject } from './object';
import { mappingsAt } from './pod-spec';
import { amountOf } from './quantity';

const STORAGE = ['spec', 'resources', 'requests', 'storage'];

/** The size that a volume claim, or a template of one, asks for. */
export function sizeOf(claim: unknown): string | undefined {
  return field<string | number>(claim, ...STORAGE)?.toString();
}

/** By the name of each of a StatefulSet's volumeClaimTemplates. */
function templateSizes(set: KubeObject): Map<string, string | undefined> {
  return new Map(templatesOf(set).map((template) => [String(field(template, 'metadata', 'name')), sizeOf(template)]));
}

/** For each template that both StatefulSets have, with different sizes. */
export function sizeChanges(before: KubeObject, after: KubeObject): { from?: string; to?: string }[] {
  const sizes = templateSizes(before);
  const pairs = [...templateSizes(after)].map(([name, to]) => ({ from: sizes.get(name), to }));
  return pairs.filter(({ from, to }) => Math.abs(compareSizes(from, to)) > 0);
}

/** A copy of a StatefulSet with the sizes that another has, for the templates that both have. */
export function withSizesOf(set: KubeObject, other: KubeObject): KubeObject {
  const copy = JSON.parse(JSON.stringify(set)) as KubeObject;
  const sizes = templateSizes(other);
  for (const template of templatesOf(copy)) {
    const requests = field<Mapping>(template, ...STORAGE.slice(0, -1));
    if (requests) requests.storage = sizes.get(String(field(template, 'metadata', 'name'))) ?? requests.storage;
  }
  return copy;
}

/** The size that a StatefulSet wants for a claim, if the claim is one of its own. That includes those of former pods. */
export function sizeWantedFor(claim: KubeObject, set: KubeObject): string | undefined {
  const template = templateOf(claim, set);
  return template && templateSizes(set).get(template);
}

/** The name of the StatefulSet's template that a volume claim stands for, if any. */
export function templateOf(claim: KubeObject, set: KubeObject): string | undefined {
  const name = claim.metadata.name.replace(/-\d+$/, '');
  const labels = Object.entries(field<Mapping>(set, 'spec', 'selector', 'matchLabels') ?? {});
  // Two sets can form the same names: data-a with db, and data with a-db. The controller copies the selector's labels.
  const isOthers = labels.some(([key, value]) => (claim.metadata.labels?.[key] ?? value) !== value);
  if (name === claim.metadata.name || isOthers) return undefined;
  return [...templateSizes(set).keys()].find((template) => name === `${template}-${set.metadata.name}`);
}

/** Positive if `a` is the larger quantity, and NaN if either is none. */
export function compareSizes(a: string | undefined, b: string | undefined): number {
  return bytesOf(a) - bytesOf(b);
}

function bytesOf(quantity: string | undefined): number {
  return Math.ceil(amountOf(quantity));
}

function templatesOf(set: KubeObject): Mapping[] {
  return mappingsAt(set, 'spec', 'volumeClaimTemplates');
}
