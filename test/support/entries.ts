import type { Outcome } from '../../scripts/local/cloudformation/custom-resources';
import { type Invocation, logsOfChain } from '../../scripts/local/lambda/function';
import { eventually } from './eventually';
import { sample, widgetCrd as plainWidgetCrd } from './samples';
import type { World } from './world';

export { sample as object };

export const withMetadata = (given, metadata) => ({ ...given, metadata: { ...given.metadata, ...metadata } });

export const standIn = (given, behaviour, value = '') =>
  withMetadata(given, { annotations: { [`stand-in/${behaviour}`]: value } });

/** An entry named after its object. */
export const entry = (content, options = {}) => ({ name: content.metadata.name, content, ...options });

export const configMap = (name, data = {}) => sample('v1', 'ConfigMap', name, { data });

const podSpec = (image, spec = {}) => ({ containers: [{ name: 'main', image }], ...spec });

export const pod = (name, image, spec = {}) => sample('v1', 'Pod', name, { spec: podSpec(image, spec) });

export const workload = (kind, name, image = 'app:1', spec = {}, ofPod = {}) =>
  sample('apps/v1', kind, name, {
    spec: {
      selector: { matchLabels: { app: name } },
      template: { metadata: { labels: { app: name } }, spec: podSpec(image, ofPod) },
      ...spec,
    },
  });

export const job = (name, image, spec = {}) =>
  sample('batch/v1', 'Job', name, {
    spec: { backoffLimit: 0, template: { spec: podSpec(image, { restartPolicy: 'Never' }) }, ...spec },
  });

export const service = (name, spec = {}) => sample('v1', 'Service', name, { spec: { ports: [{ port: 80 }], ...spec } });

export const loadBalancer = (name) => service(name, { type: 'LoadBalancer' });

export const HOSTNAME = '{.status.loadBalancer.ingress[0].hostname}';

export const volumeClaim = (name, spec = {}) =>
  sample('v1', 'PersistentVolumeClaim', name, {
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } }, ...spec },
  });

/** These Widgets have a status. */
export function widgetCrd(group, scope?) {
  const crd = plainWidgetCrd(group, undefined, scope);
  const [version] = crd.spec.versions;
  version.subresources = { status: {} };
  version.schema.openAPIV3Schema.properties.status = version.schema.openAPIV3Schema.properties.spec;
  return crd;
}

/** A resource with a namespace of its own, which every call fills in. */
export async function scene(world: World, options = {}) {
  const Namespace = await world.namespace();
  const resource = world.resource(undefined, options);
  const live = ({ apiVersion, kind, metadata }) => world.kube.get(apiVersion, kind, Namespace, metadata.name);
  return {
    Namespace,
    resource,
    live,
    create: (Objects, more = {}, send?) => resource.create({ Namespace, Objects, ...more }, send),
    update: (Objects, more = {}, send?) => resource.update({ Namespace, Objects, ...more }, send),
    /** Writes an object as someone other than the stack. */
    put: (given, manager?) => world.kube.apply(withMetadata(given, { namespace: Namespace }), manager),
    setStatus: async (given, status) => world.kube.setStatus(await live(given), status),
  };
}

/** Sends an event and lets the test act at known points of it, instead of after a pause. */
export function inFlight(send: (options: { onStart(invocation: Invocation): void }) => Promise<Outcome>) {
  let invocation: Invocation;
  const outcome = send({ onStart: (started) => (invocation = started) });
  const logged = (text: string) => eventually(() => expect(logsOfChain(invocation)).toContain(text), 60_000);
  return { outcome, logged };
}
