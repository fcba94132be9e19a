import { connect } from '../../core/clusters/connect';
import { CLUSTER_RESOURCE_TYPE, needsCloudsBundle } from '../../core/contract/clouds';
import { HELM_RESOURCE_TYPE } from '../../core/contract/helm';
import { KUBERNETES_RESOURCE_TYPE } from '../../core/contract/kubernetes';
import { unknownName } from '../../core/contract/nearest';
import type { Mapping } from '../../core/contract/schema';
import { type Desired, desiredObjects } from '../../core/engine/apply/desired';
import { parsePhysicalId } from '../../core/engine/claims/physical-id';
import { type Door, idBeforeClaim, perform } from '../../core/engine/perform';
import { Session } from '../../core/engine/session/session';
import { Deadline } from '../../core/net/deadline';
import type { Invocation, InvocationResult } from '../invocation';
import { askingStack } from '../stack-status';

const RESOURCE_TYPES: Readonly<Record<string, (properties: Mapping) => Desired | Promise<Desired>>> = {
  [KUBERNETES_RESOURCE_TYPE]: desiredObjects,
  [HELM_RESOURCE_TYPE]: async (properties) => (await import('../../core/helm/desired')).desiredRelease(properties),
};

/** Has the engine carry out an event for objects or a release. */
export async function performOnObjects({ operation, options, cutOff }: Invocation): Promise<InvocationResult> {
  const { type, physicalId, request } = operation;
  // The rollback of this very refusal has nothing to delete.
  if (type === CLUSTER_RESOURCE_TYPE) {
    const error = parsePhysicalId(physicalId)?.unclaimed ? undefined : needsCloudsBundle(CLUSTER_RESOURCE_TYPE);
    return { physicalId: idBeforeClaim(operation), notices: [], error };
  }
  const askStack = askingStack(request.stackId, options.log);
  const door: Door = {
    describe,
    async inCluster(cluster, work, limitMs) {
      const deadline = limitMs ? Deadline.after(Math.min(limitMs, options.deadline.remainingMs())) : options.deadline;
      return Session.run(await connect(cluster, deadline), { ...options, deadline, askStack }, work);
    },
    hasDefaultCluster: true,
    log: options.log,
    askStack,
    cutOff,
  };
  return perform(door, operation);
}

function describe(type: string, properties: Mapping): Desired | Promise<Desired> {
  const read = RESOURCE_TYPES[type];
  if (!read) throw unknownName('The type is', type, 'one of this provider', Object.keys(RESOURCE_TYPES));
  return read(properties);
}
