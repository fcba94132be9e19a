import { gunzipSync } from 'node:zlib';
import { addressOf } from './inventory';

/** Each object's scalars and empty collections: by address, then by a path such as `spec.ports.0.name`. */
export type Fields = Map<string, Map<string, unknown>>;

function* leaves(value: unknown, path: string[] = []): Generator<[string, unknown]> {
  if (typeof value !== 'object' || value === null) return yield [path.join('.'), value];
  const entries = Object.entries(value);
  if (entries.length === 0) yield [path.join('.'), JSON.stringify(value)];
  for (const [key, inner] of entries) yield* leaves(inner, [...path, key]);
}

export const fieldsOf = (objects): Fields =>
  new Map(objects.map((object) => [addressOf(object), new Map(leaves(object))]));

/** What a controller made of another object follows from that object, at a pace and under a name of its own. */
function isDerived({ kind, metadata }) {
  const onlyWriterIs = (name: string) => (metadata.managedFields ?? []).every(({ manager }) => manager === name);
  return (
    metadata.ownerReferences?.length ||
    (kind === 'PersistentVolume' && metadata.name.startsWith('pvc-')) ||
    (kind === 'Endpoints' && onlyWriterIs('kube-controller-manager')) ||
    // This controller applies its rules without a precondition, so it can bring back a role that was just deleted.
    (kind === 'ClusterRole' && onlyWriterIs('clusterrole-aggregation-controller'))
  );
}

/** What `helm history` and `helm get values` show of a revision, and how each of its hooks ended. */
function revisionIn({ metadata, data }) {
  const record = JSON.parse(gunzipSync(Buffer.from(atob(data.release), 'base64')).toString());
  return {
    kind: 'Revision',
    metadata: { namespace: metadata.namespace, name: `${record.name}.v${record.version}` },
    state: record.info.status,
    chart: record.chart.metadata,
    applyMethod: record.apply_method,
    values: record.config ?? {},
    hooks: (record.hooks ?? []).map(({ kind, last_run }) => `${kind}: ${last_run.phase || 'not run'}`),
  };
}

const ACTIVITY = [
  /^(status|metadata\.(resourceVersion|creationTimestamp|generation|managedFields))(\.|$)/,
  // The stand-in node marks a volume claim only if it sees the pod before the claim is bound.
  /^metadata\.annotations\.volume\.kubernetes\.io\/selected-node$/,
];

/** The fields of live objects, less those that only tell when and by whom they were written or observed. */
export function liveFieldsOf(objects): Fields {
  const written = objects.filter((object) => !isDerived(object));
  const fields = fieldsOf(written.map((one) => (one.type === 'helm.sh/release.v1' ? revisionIn(one) : one)));
  for (const ofObject of fields.values()) {
    for (const path of ofObject.keys()) if (ACTIVITY.some((pattern) => pattern.test(path))) ofObject.delete(path);
  }
  return fields;
}

export interface Difference {
  address: string;
  /** Empty where only one side has the object, which is then `present` on that side. */
  path: string;
  helm: unknown;
  ours: unknown;
}

export function differencesBetween(helm: Fields, ours: Fields): Difference[] {
  const keysOf = (a: Map<string, unknown>, b: Map<string, unknown>) => [...new Set([...a.keys(), ...b.keys()])].sort();
  return keysOf(helm, ours).flatMap((address) => {
    const [a, b] = [helm.get(address), ours.get(address)];
    if (!a || !b) return [{ address, path: '', helm: a && 'present', ours: b && 'present' }];
    const paths = keysOf(a, b).filter((path) => a.get(path) !== b.get(path));
    return paths.map((path) => ({ address, path, helm: a.get(path), ours: b.get(path) }));
  });
}
