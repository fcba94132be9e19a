import { join } from 'node:path';
import { HELM_RESOURCE_TYPE } from '../../core/contract/helm';
import { desiredObjects } from '../../core/engine/apply/desired';
import { specOf } from '../../core/helm/chart/spec';
import { desiredRelease } from '../../core/helm/desired';
import { Deadline } from '../../core/net/deadline';
import type { KubeObject } from '../../core/objects/object';
import { substitute } from '../../core/secrets/placeholders';
import { type ResourceRequest, stringifyScalars } from '../local/cloudformation/event';
import { PROJECT_ROOT } from '../tools/tools';

/** The events that do for one resource of the example what it asks of us. `values` read its outputs, by name. */
export interface Translation {
  readonly apply: object;
  readonly values: readonly (readonly [name: string, event: object])[];
}

/** The handler is spared the download of the chart, and of any secret. */
export async function translate(request: ResourceRequest, ClusterName: string): Promise<Translation> {
  const isRelease = request.ResourceType === HELM_RESOURCE_TYPE;
  const desired = (isRelease ? desiredRelease : desiredObjects)(stringifyScalars(request.ResourceProperties));
  const { Namespace, Outputs } = desired.properties;
  const items = await desired.items(new Map(), Deadline.after(60_000));
  // kubectl drops the namespace of a kind that has none.
  const objects = items.map(({ wanted }) => {
    const object = substitute(wanted.content as KubeObject, () => 'secret');
    return { ...object, metadata: { namespace: Namespace, ...object.metadata } };
  });
  const event = (type: string, properties: object): object => ({
    RequestType: 'Create',
    ResourceType: `Custom::AWSCDK-EKS-${type}`,
    ResourceProperties: { ClusterName, ...properties },
  });
  const first = objects[0]!;
  if (isRelease) {
    const Chart = join(PROJECT_ROOT, 'cdk/example/chart');
    const Values = JSON.stringify(specOf(first).values);
    return { apply: event('HelmChart', { Namespace, Release: first.metadata.name, Chart, Values }), values: [] };
  }
  const source = { ObjectType: first.kind, ObjectName: first.metadata.name, ObjectNamespace: Namespace };
  return {
    apply: event('KubernetesResource', { Manifest: JSON.stringify(objects) }),
    values: Object.entries(Outputs).map(([name, { JsonPath }]) => [
      name,
      event('KubernetesObjectValue', { ...source, JsonPath: JsonPath.replace(/^\{|\}$/g, ''), TimeoutSeconds: '30' }),
    ]),
  };
}
