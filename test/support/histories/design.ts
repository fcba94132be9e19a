import { HELM } from '../charts';
import { withMetadata } from '../entries';
import { sample } from '../samples';
import {
  CHARTED,
  COMPANIONS,
  FROZEN,
  isClusterWide,
  objectOf,
  type Place,
  placed,
  releaseOf,
  RETAINED,
  WIDGET,
} from './catalogue';
import type { Listed } from './observer';

/** What a stack's template says, reduced to what decides the fate of its objects. */
export type Design = Record<string, Part>;

/** One resource. */
export interface Part {
  /** Each object's name and the version of its content. */
  objects: Record<string, number>;
  /** It waits for the resources of a lower rank. */
  rank: number;
  adopt?: boolean | 'Own';
  immediate?: boolean;
  /** Its objects come from downloads. A release has a hook instead. */
  elaborate?: boolean;
  /** The server refuses one of its objects, or a further one, after others have been written. */
  broken?: 'object' | 'addition';
}

export const isRelease = (logicalId: string) => logicalId.startsWith('Release');
export const chartedIn = ({ objects }: Part) => CHARTED.find((name) => name in objects);

export interface Setting extends Place {
  CreateNamespace: boolean;
  Chart: string;
  /** The name of the parameter that holds the password. */
  secret: string;
  /** Serves a manifest, and gives its URL. */
  publish: (text: string) => string;
}

/** A resource's objects with their companions, which come first. */
export function contentsOf({ objects }: Part): Record<string, number> {
  const companions = Object.entries(objects).filter(([name]) => name in COMPANIONS);
  return { ...Object.fromEntries(companions.map(([name, version]) => [COMPANIONS[name], version])), ...objects };
}

export function versionsIn(design: Design): Record<string, number> {
  return Object.assign({}, ...Object.values(design).map(contentsOf));
}

/** The names of all that a resource puts into the cluster. The chart adds a ConfigMap that is named after its release. */
export function namesIn(part: Part): string[] {
  const charted = chartedIn(part);
  return [...Object.keys(contentsOf(part)), ...(charted ? [releaseOf(charted)] : [])];
}

/** The template as the observer is told it. */
export function listedIn(design: Design, place: Place): (Listed & { name: string })[] {
  return Object.values(design).flatMap((part) =>
    namesIn(part).map((name) => ({
      name,
      object: placed(name, contentsOf(part)[name] ?? 0, place),
      retain: name === RETAINED,
      own: part.adopt === 'Own',
    })),
  );
}

function entriesOf(part: Part, place: Place) {
  const entries = Object.entries(contentsOf(part)).map(([name, version]) => {
    const content = objectOf(name, version, place);
    // No pod ever runs, so an entry that depends on a workload would wait until ServiceTimeout.
    const waitless = /Job|Deployment|StatefulSet|Autoscaler/.test(content.kind) && { waitFor: false };
    return {
      name,
      content,
      retain: name === RETAINED,
      recreate: name === FROZEN,
      ...(name === WIDGET && { waitFor: true }),
      ...waitless,
    };
  });
  if (!part.broken) return entries;
  const breaksLast = part.broken === 'object' && !isClusterWide(entries.at(-1)?.name ?? '');
  const last = (breaksLast && entries.pop()) || { name: 'extra', content: objectOf('extra', 0, place) };
  const content = withMetadata(last.content, { labels: { 'not a key': 'x' } });
  return [...entries, { ...last, content, dependsOn: entries.map(({ name }) => name) }];
}

export function resourcesOf(design: Design, setting: Setting) {
  const { Namespace, CreateNamespace, Chart, publish } = setting;
  const parts = Object.entries(design);
  return Object.fromEntries(
    parts.map(([id, part]) => {
      const DependsOn = parts.filter(([, other]) => other.rank < part.rank).map(([other]) => other);
      const common = {
        Namespace,
        CreateNamespace,
        Adopt: part.adopt ?? false,
        Prune: part.immediate ? 'Immediate' : 'OnCommit',
        Secrets: { Password: { Parameter: setting.secret } },
        Reconcile: true,
        ServiceTimeout: 300,
      };
      const entries = entriesOf(part, setting);
      if (!isRelease(id)) {
        const downloaded = ({ content, ...entry }) => ({ ...entry, source: publish(JSON.stringify(content)) });
        const Objects = part.elaborate ? entries.map(downloaded) : entries;
        return [id, { DependsOn, Properties: { ...common, Objects } }];
      }
      const Name = releaseOf(chartedIn(part)!);
      const annotations = { 'helm.sh/hook': 'pre-install,post-upgrade,pre-rollback,pre-delete' };
      // Helm leaves a hook behind, which would rightly keep the stack's own namespace.
      const hook = sample('v1', 'ServiceAccount', `${Namespace}-${Name}`, {}, { namespace: 'default', annotations });
      const objects = [...entries.map(({ content }) => content), ...(part.elaborate ? [hook] : [])];
      return [
        id,
        { Type: HELM, DependsOn, Properties: { ...common, Name, Chart, Values: JSON.stringify({ objects }) } },
      ];
    }),
  );
}
