import { Failure } from '../../contract/failure';
import { configurationOf } from '../../objects/configuration';
import { displayName, identity } from '../../objects/identity';
import type { Item } from '../claims/claim';

/** For RestartOnChange: gives each workload the ConfigMaps and Secrets that it reads and that the resource writes. */
export function followConfiguration(items: readonly Item[]): void {
  const written = byIdentity(items);
  const dependencies = new Map(items.map(({ entry, dependsOn = [] }) => [entry, dependsOn]));
  for (const item of items) {
    const read = item.mode === 'Apply' && item.content ? configurationOf(item.content, item.address.namespace) : [];
    const sources = read.flatMap((address) => written.get(identity(address)) ?? []);
    for (const source of sources) {
      const awaited = new Set(source.dependsOn);
      for (const entry of awaited) dependencies.get(entry)?.forEach((other) => awaited.add(other));
      if (!awaited.has(item.entry)) continue;
      throw new Failure(
        `${displayName(item.address)}: with RestartOnChange it waits for ${displayName(source.address)}, whose entry depends on ${item.entry}`,
        { remedy: 'Remove that dependsOn.' },
      );
    }
    item.restartOn = sources.length > 0 ? sources.map(({ address }) => address) : undefined;
  }
}

const indexes = new WeakMap<readonly Item[], ReadonlyMap<string, Item>>();

/** The items that a workload's `restartOn` names. */
export function configurationItems({ restartOn }: Item, items: readonly Item[]): Item[] {
  if (!restartOn) return [];
  const written = indexes.get(items) ?? byIdentity(items);
  indexes.set(items, written);
  return restartOn.flatMap((address) => written.get(identity(address)) ?? []);
}

/** A `CreateOnly` object is left out, as a change of its content never reaches the cluster. */
function byIdentity(items: readonly Item[]): Map<string, Item> {
  const written = items.filter(({ mode, content }) => content && (mode === 'Apply' || mode === 'Patch'));
  return new Map(written.map((item) => [identity(item.address), item]));
}
