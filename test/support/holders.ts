import { HELM, inlineChart } from './charts';
import { scene } from './scene';
import type { World } from './world';

export type Holder = 'manifest' | 'chart';

/** The giver and taker of each move that a chart has a part in. */
export const PAIRS: Holder[][] = [
  ['chart', 'manifest'],
  ['manifest', 'chart'],
  ['chart', 'chart'],
];

const charts = new WeakMap<World, Promise<string>>();

/** A scene whose resources hold the same objects as a manifest or as a chart, so that one test serves both. */
export async function holders(world: World, options = {}) {
  if (!charts.has(world)) charts.set(world, inlineChart(world));
  const [Chart, base] = await Promise.all([charts.get(world), scene(world, options)]);
  const { Namespace } = base;

  function holder(type: Holder, logicalId = type === 'chart' ? 'Chart' : 'Manifest', own = {}) {
    const resource = base.resource(logicalId, { ...(type === 'chart' && { type: HELM }), ...own });
    const having = (objects, more) =>
      type === 'chart'
        ? { Namespace, Name: logicalId.toLowerCase(), Chart, Values: JSON.stringify({ objects }), ...more }
        : {
            Namespace,
            Objects: objects.map((one, n) => ({ name: `entry${n}`, content: JSON.stringify(one) })),
            ...more,
          };
    return Object.assign(resource, {
      install: (objects, more = {}) => resource.create(having(objects, more)),
      /** The stack's fate is still open: go on with `cleanup` or `rollback`. */
      change: (objects, more = {}) => resource.update(having(objects, more), { cleanup: false }),
    });
  }

  const live = ({ apiVersion, kind, metadata }) =>
    world.kube.get(
      apiVersion,
      kind,
      /^(Namespace|CustomResourceDefinition|.*Configuration)$/.test(kind)
        ? undefined
        : (metadata.namespace ?? Namespace),
      metadata.name,
    );
  /** Undefined once it is being deleted. */
  const uid = async (object) => {
    const { metadata } = (await live(object)) ?? {};
    return metadata?.deletionTimestamp ? undefined : metadata?.uid;
  };
  const byHand = (object) => world.kube.create({ ...object, metadata: { namespace: Namespace, ...object.metadata } });
  return { ...base, holder, live, uid, byHand };
}
