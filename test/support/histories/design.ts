import { HELM } from '../charts';
import { job, withMetadata } from '../entries';
import { widgetCrd } from '../samples';

/** What a stack's template says, reduced to what decides the fate of its objects. */
export type Design = Record<string, Part>;

/** One resource. */
export interface Part {
  /** Each object's name and the version of its content. */
  objects: Record<string, number>;
  /** It waits for the resources of a lower rank. */
  rank: number;
  adopt?: boolean;
  immediate?: boolean;
  /** Its objects come from downloads. A release has a hook instead. */
  elaborate?: boolean;
  /** The server refuses one of its objects, or a further one, after others have been written. */
  broken?: 'object' | 'addition';
}

/** Exists before the stack does. */
export const FOREIGN = 'foreign';
export const RETAINED = 'retained';
/** Immutable, so every edit recreates it. */
export const FROZEN = 'frozen';
/** A Namespace and a CRD, in which another stack may have objects. */
export const ANNEX = 'annex';
export const WIDGETS = 'widgets';
export const ORDINARY = ['a', 'b', 'c', 'd', 'e', 'secret', 'volume', 'volume-b', 'job', FROZEN];
export const holdsData = (name: string) => name.startsWith('volume') || name === ANNEX || name === WIDGETS;
/** Whether a chart can render it. */
export const mayBeMember = (name: string) => name !== FROZEN && (ORDINARY.includes(name) || holdsData(name));
/** The stack's own namespace, which CreateNamespace asks for too. */
export const SPACE = 'space';
/** Each is an object that names the Helm release that has it. */
export const CHARTED = ['charted-a', 'charted-b', 'charted-c'];

export const isRelease = (logicalId: string) => logicalId.startsWith('Release');
export const chartedIn = ({ objects }: Part) => CHARTED.find((name) => name in objects);
export const releaseOf = (name: string) => `${name}-release`;

export interface Setting {
  Namespace: string;
  CreateNamespace: boolean;
  Chart: string;
  /** Serves a manifest, and gives its URL. */
  publish: (text: string) => string;
}

export const SECRET = '/histories/password';

export const KINDS = [
  ['v1', 'ConfigMap'],
  ['v1', 'Secret'],
  ['v1', 'PersistentVolumeClaim'],
  ['batch/v1', 'Job'],
];

/** Each version has a field of its own, so one that outlives its version shows. */
export const labelsOf = (version: number) => ({ version: `v${version}`, [`only-in-${version}`]: 'yes' });

export function objectOf(name: string, version: number, namespace?: string) {
  const head = { apiVersion: 'v1', metadata: { name, labels: labelsOf(version) } };
  if (name === SPACE) return { ...head, kind: 'Namespace', metadata: { ...head.metadata, name: namespace } };
  if (name === ANNEX) return { ...head, kind: 'Namespace', metadata: { ...head.metadata, name: `${namespace}-annex` } };
  if (name === WIDGETS) return withMetadata(widgetCrd(`${namespace}.example.com`), { labels: labelsOf(version) });
  if (name === 'job') return withMetadata(job(name, 'app', { suspend: true }), { labels: labelsOf(version) });
  if (name === 'secret') return { ...head, kind: 'Secret', stringData: { password: '{{secret:Password}}' } };
  if (!holdsData(name)) return { ...head, kind: 'ConfigMap', data: labelsOf(version), immutable: name === FROZEN };
  const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
  return { ...head, kind: 'PersistentVolumeClaim', spec };
}

export function versionsIn(design: Design): Record<string, number> {
  return Object.assign({}, ...Object.values(design).map(({ objects }) => objects));
}

function entriesOf({ objects, broken }: Part, namespace: string) {
  const entries = Object.entries(objects).map(([name, version]) => ({
    name,
    content: objectOf(name, version, namespace) as { metadata: object },
    retain: name === RETAINED,
    recreate: name === FROZEN,
    // It is suspended, so an entry that depends on it would wait until ServiceTimeout.
    ...(name === 'job' && { waitFor: false }),
  }));
  if (!broken) return entries;
  const { content, ...last } = (broken === 'object' &&
    ![SPACE, ANNEX, WIDGETS].includes(entries.at(-1)?.name ?? '') &&
    entries.pop()) || {
    name: 'extra',
    content: objectOf('extra', 0),
  };
  const refused = { ...content, metadata: { ...content.metadata, labels: { 'not a key': 'x' } } };
  return [...entries, { ...last, content: refused, dependsOn: entries.map(({ name }) => name) }];
}

export function resourcesOf(design: Design, { Chart, publish, ...setting }: Setting) {
  const parts = Object.entries(design);
  return Object.fromEntries(
    parts.map(([id, part]) => {
      const DependsOn = parts.filter(([, other]) => other.rank < part.rank).map(([other]) => other);
      const Secrets = { Password: { Parameter: SECRET } };
      const Prune = part.immediate ? 'Immediate' : 'OnCommit';
      const common = { ...setting, Adopt: part.adopt ?? false, Prune, Secrets, Reconcile: true, ServiceTimeout: 300 };
      const Objects = entriesOf(part, setting.Namespace);
      const downloaded = ({ content, ...entry }) => ({ ...entry, source: publish(JSON.stringify(content)) });
      if (!isRelease(id))
        return [
          id,
          { DependsOn, Properties: { ...common, Objects: part.elaborate ? Objects.map(downloaded) : Objects } },
        ];
      const Name = releaseOf(chartedIn(part)!);
      // Helm leaves a hook behind, which would rightly keep the stack's own namespace.
      const annotations = { 'helm.sh/hook': 'pre-install,post-upgrade,pre-rollback,pre-delete' };
      const hooks = part.elaborate
        ? [
            {
              apiVersion: 'v1',
              kind: 'ServiceAccount',
              metadata: { name: `${setting.Namespace}-${Name}`, namespace: 'default', annotations },
            },
          ]
        : [];
      const Values = JSON.stringify({ objects: [...Objects.map(({ content }) => content), ...hooks] });
      return [id, { Type: HELM, DependsOn, Properties: { ...common, Name, Chart, Values } }];
    }),
  );
}
