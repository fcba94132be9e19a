import { displayPath, mapChildren, type Path } from '../basics/tree';
import { Failure } from '../contract/failure';
import { isMapping, type Mapping } from '../contract/schema';
import { groupKind, isBuiltIn } from '../objects/identity';
import type { KubeObject } from '../objects/object';
import { withoutFilledFields } from './filled-fields';
import { withUniqueKeys } from './keyed-lists';
import { withoutServerFields } from './server-fields';

/** Maps whose keys the user chooses. A server-side apply stores a null in them as an empty value. */
const USER_KEYED = new Set([
  ...['annotations', 'labels', 'matchLabels', 'nodeSelector', 'selector'],
  ...['data', 'stringData', 'binaryData', 'parameters', 'volumeAttributes'],
]);

/** Fields of built-in kinds that hold arbitrary JSON, where a null may be meant. */
const FREE_FORM = new Set(['openAPIV3Schema', 'opaque']);

/** Rewrites what a client-side `kubectl apply` accepts into what a server-side apply accepts, with the same meaning. */
export function normalize(object: KubeObject): KubeObject {
  const builtIn = isBuiltIn(object.apiVersion);
  const kind = groupKind(object);
  // The fields of a custom kind mean what its author says, so only its metadata is touched.
  const result = (
    builtIn && kind !== 'apps/ControllerRevision'
      ? tidy(object, [])
      : { ...object, metadata: tidy(object.metadata, ['metadata']) }
  ) as KubeObject;

  if (kind === '/Secret') encodeStringData(result);
  return withoutFilledFields(withoutServerFields(result));
}

function tidy(node: unknown, path: Path): unknown {
  const key = String(path.at(-1));
  if (FREE_FORM.has(key) && isMapping(node)) return node;
  const copy = mapChildren(node, path, (child) => tidy(child, path));
  if (Array.isArray(copy)) return withUniqueKeys(copy, path);
  if (!isMapping(copy) || USER_KEYED.has(key)) return copy;
  // Applied over an earlier value, `livenessProbe: null` would leave an empty probe instead of none.
  for (const name of Object.keys(copy)) if (copy[name] === null) delete copy[name];
  if (key === 'spec' && Array.isArray(copy.containers)) spellOutDefaults(copy);
  return copy;
}

/** A field that the server fills in has no owner, so it would outlive the field that it was derived from. */
function spellOutDefaults(pod: Mapping): void {
  if (pod.serviceAccountName) pod.serviceAccount = pod.serviceAccountName;
  for (const volume of Array.isArray(pod.volumes) ? pod.volumes : []) {
    if (isMapping(volume) && Object.keys(volume).join() === 'name') volume.emptyDir = {};
  }
}

/** The server moves `stringData` to `data` after recording who owns what, so a removed key would stay for ever. */
function encodeStringData(secret: Mapping): void {
  const { stringData } = secret;
  const data = secret.data ?? {};
  if (!isMapping(stringData) || !isMapping(data)) return;
  const encoded = mapChildren(stringData, [], (value, key) => {
    if (typeof value === 'string' || value === null) return Buffer.from(value ?? '').toString('base64');
    throw new Failure(`${displayPath(['stringData', key])} must be text`, { remedy: 'Put it in quotes.' });
  });
  secret.data = { ...data, ...(encoded as Mapping) };
  delete secret.stringData;
}
