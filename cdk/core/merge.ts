import { isMapping, type Mapping } from '../../core/contract/schema';

const BY_NAME = [
  'claims',
  'containers',
  'env',
  'ephemeralContainers',
  'imagePullSecrets',
  'initContainers',
  'resourceClaims',
  'schedulingGates',
  'volumes',
];

/** The fields that identify an item, for each list in the typed kinds that Kubernetes merges and does not replace. */
export const MERGE_KEYS: ReadonlyMap<string, readonly string[]> = new Map([
  ...BY_NAME.map((list): [string, string[]] => [list, ['name']]),
  ['hostAliases', ['ip']],
  ['ownerReferences', ['uid']],
  // A container's ports have containerPort, and a Service's have port.
  ['ports', ['containerPort', 'port', 'protocol']],
  ['topologySpreadConstraints', ['topologyKey', 'whenUnsatisfiable']],
  ['volumeDevices', ['devicePath']],
  ['volumeMounts', ['mountPath']],
]);

/** `patch` over `base`: mappings merge, keyed lists merge by item, anything else is replaced, and `null` removes. */
export function merge(base: unknown, patch: unknown, fieldName = ''): unknown {
  if (patch === undefined) return base;
  if (Array.isArray(patch)) {
    const keys = MERGE_KEYS.get(fieldName);
    if (keys && Array.isArray(base) && base.every(isMapping) && patch.every(isMapping)) {
      return mergeItems(base, patch, keys);
    }
    return patch.map((item) => merge(undefined, item));
  }
  if (!isMapping(patch)) return patch;
  const merged = new Map(Object.entries(isMapping(base) ? base : {}));
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) merged.delete(key);
    else merged.set(key, merge(merged.get(key), value, key));
  }
  return Object.fromEntries(merged);
}

function mergeItems(base: Mapping[], patch: Mapping[], keys: readonly string[]): Mapping[] {
  const items = [...base];
  for (const item of patch) {
    const index = base.findIndex((candidate) => isSameItem(candidate, item, keys));
    if (index < 0) items.push(merge(undefined, item) as Mapping);
    else items[index] = merge(items[index], item) as Mapping;
  }
  return items;
}

/** A patch may leave out all keys but one. A port that names no protocol is a TCP port. */
function isSameItem(candidate: Mapping, item: Mapping, keys: readonly string[]): boolean {
  const given = keys.filter((key) => key !== 'protocol' && item[key] !== undefined);
  const sameProtocol = (candidate.protocol ?? 'TCP') === (item.protocol ?? 'TCP');
  return given.length > 0 && sameProtocol && given.every((key) => candidate[key] === item[key]);
}
