import { Failure } from '../../contract/failure';
import { configurationOf } from '../../objects/configuration';
import { displayName, identity } from '../../objects/identity';
import { type Item, withWanted } from '../claims/item';

/** For RestartOnChange: gives each workload the ConfigMaps and Secrets that it reads and that the resource writes. */
export function followingConfiguration(items: readonly Item[]): Item[] {
  const written = writtenAmong(items);
  const dependencies = new Map(items.map(({ wanted: { entry, dependsOn = [] } }) => [entry, dependsOn]));
  return items.map((item) => {
    const read =
      item.wanted.mode === 'Apply' && item.wanted.content
        ? configurationOf(item.wanted.content, item.address.namespace)
        : [];
    const sources = read.flatMap((address) => written.get(identity(address)) ?? []);
    for (const source of sources) {
      const awaited = new Set(source.wanted.dependsOn);
      for (const entry of awaited) dependencies.get(entry)?.forEach((other) => awaited.add(other));
      if (!awaited.has(item.wanted.entry)) continue;
      throw new Failure(
        `${displayName(item.address)}: with RestartOnChange it waits for ${displayName(source.address)}, whose entry depends on ${item.wanted.entry}`,
        { remedy: 'Remove that dependsOn.' },
      );
    }
    return withWanted(item, { restartOn: sources.length > 0 ? sources.map(({ address }) => address) : undefined });
  });
}

/** Finds among these items the ConfigMaps and Secrets that a workload's `restartOn` names. */
export function configurationIn(items: readonly Item[]): (workload: Item) => Item[] {
  let written: ReadonlyMap<string, Item> | undefined;
  return ({ wanted: { restartOn = [] } }) =>
    restartOn.flatMap((address) => (written ??= writtenAmong(items)).get(identity(address)) ?? []);
}

/** A `CreateOnly` object is left out, as a change of its content never reaches the cluster. */
function writtenAmong(items: readonly Item[]): Map<string, Item> {
  const written = items.filter(({ wanted: { mode, content } }) => content && (mode === 'Apply' || mode === 'Patch'));
  return new Map(written.map((item) => [identity(item.address), item]));
}
