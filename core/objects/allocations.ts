import { isDeepStrictEqual } from 'node:util';
import type { Mapping } from '../contract/schema';
import { groupKind } from './identity';
import { field, type KubeObject } from './object';
import { mappingsAt } from './pod-spec';
import { amountOf } from './quantity';

// What a live object holds is free for the one that replaces it, but a dry run cannot know that.

const ROUNDING = 1e-6;

/** A Service without the ports and addresses that the live one has been given. Undefined if it asks for none of them. */
export function withoutAllocationsOf(live: KubeObject, wanted: KubeObject): KubeObject | undefined {
  if (groupKind(wanted) !== '/Service') return undefined;
  const held = new Set(
    [...nodePortsOf(live), ...(field<string[]>(live, 'spec', 'clusterIPs') ?? [])].filter((one) => one !== 'None'),
  );
  const copy = structuredClone(wanted);
  for (const holder of [copy.spec as Mapping, ...mappingsAt(copy, 'spec', 'ports')]) {
    for (const name of ['nodePort', 'healthCheckNodePort', 'clusterIP', 'clusterIPs']) {
      if ([holder[name]].flat().some((value) => held.has(value))) delete holder[name];
    }
  }
  return isDeepStrictEqual(copy, wanted) ? undefined : copy;
}

/** Whether this is a quota's refusal that the deletion of the live object would cure. */
export function fitsQuotaWithout(live: KubeObject, refusal: string): boolean {
  const lists = /exceeded quota: \S+, requested: (\S+), used: (\S+), limited: (\S+)$/.exec(refusal)?.slice(1) ?? [];
  const [requested, used, limited] = lists.map(
    (list) => new Map(list.split(',').map((pair) => pair.split('=') as [string, string])),
  );
  if (!requested) return false;
  return [...requested].every(
    ([name, amount]) =>
      amountOf(used?.get(name)) - shareOf(live, name) + amountOf(amount) <= amountOf(limited?.get(name)) + ROUNDING,
  );
}

function shareOf(live: KubeObject, resource: string): number {
  if (resource.startsWith('count/')) return 1;
  if (resource === 'services.loadbalancers') return Number(field(live, 'spec', 'type') === 'LoadBalancer');
  if (resource === 'services.nodeports') return mappingsAt(live, 'spec', 'ports').filter((one) => one.nodePort).length;
  if (groupKind(live) !== '/Pod') return 1;
  if (['Succeeded', 'Failed'].includes(field<string>(live, 'status', 'phase') ?? '')) return 0;
  if (resource === 'pods') return 1;
  const [, side = 'requests', name = ''] = /^(?:(requests|limits)\.)?(.*)/.exec(resource) ?? [];
  const amounts = (list: string): number[] =>
    mappingsAt(live, 'spec', list).map((one) => amountOf(field<string>(one, 'resources', side, name) ?? '0'));
  return Math.max(
    amounts('containers').reduce((a, b) => a + b, 0),
    ...amounts('initContainers'),
  );
}

function nodePortsOf(service: KubeObject): unknown[] {
  const ports = mappingsAt(service, 'spec', 'ports').map(({ nodePort }) => nodePort);
  return [...ports, field(service, 'spec', 'healthCheckNodePort')].filter(Boolean);
}
