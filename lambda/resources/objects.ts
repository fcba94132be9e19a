import { isDeepStrictEqual } from 'node:util';
import { connect } from '../../core/clusters/connect';
import { CLUSTER_RESOURCE_TYPE, needsCloudsBundle } from '../../core/contract/clouds';
import { cluster as clusterSchema, type ClusterReference } from '../../core/contract/common';
import { messageOf, withRemarks } from '../../core/contract/failure';
import { HELM_RESOURCE_TYPE } from '../../core/contract/helm';
import { KUBERNETES_RESOURCE_TYPE } from '../../core/contract/kubernetes';
import { unknownName } from '../../core/contract/nearest';
import { type Mapping, parse } from '../../core/contract/schema';
import { apply } from '../../core/engine/apply/apply';
import { type Desired, desiredObjects, digestOfProperties } from '../../core/engine/apply/desired';
import { parsePhysicalId } from '../../core/engine/claims/physical-id';
import type { Request } from '../../core/engine/claims/request';
import { deleteResource, deleteUnanswered, refuseOtherCluster } from '../../core/engine/delete/delete';
import { summarize } from '../../core/engine/session/change';
import { Session, type SessionOptions } from '../../core/engine/session/session';
import { ClusterGone } from '../../core/kube/connection';
import { Deadline } from '../../core/net/deadline';
import { heldId, type ResourceEvent } from '../event';
import { askingStack } from '../stack-status';

export interface Operation {
  readonly event: ResourceEvent;
  readonly request: Request;
  readonly options: SessionOptions;
  readonly onClaim: (physicalId: string) => void;
  /** What is noted here reaches the invocation that continues this one. */
  readonly carried: Mapping;
  /** Sentences for the Reason of a success. */
  readonly notices: string[];
}

const RESOURCE_TYPES: Readonly<Record<string, (properties: Mapping) => Desired | Promise<Desired>>> = {
  [KUBERNETES_RESOURCE_TYPE]: desiredObjects,
  [HELM_RESOURCE_TYPE]: async (properties) => (await import('../../core/helm/desired')).desiredRelease(properties),
};

const SIDE_TRIP_MS = 5000;

/** Carries out the event, and returns the resource's attributes. */
export async function perform(operation: Operation): Promise<Readonly<Record<string, string>> | undefined> {
  if (operation.event.ResourceType === CLUSTER_RESOURCE_TYPE) {
    // The rollback of this very refusal has nothing to delete.
    if (parsePhysicalId(heldId(operation.event))?.unclaimed) return undefined;
    throw needsCloudsBundle(CLUSTER_RESOURCE_TYPE);
  }
  const { event, options } = operation;
  const asking = { ...operation, options: { ...options, askStack: askingStack(event.StackId, options.log) } };
  if (event.RequestType !== 'Delete') return createOrUpdate(asking);
  await remove(asking, event.PhysicalResourceId);
  return undefined;
}

async function createOrUpdate(operation: Operation): Promise<Readonly<Record<string, string>>> {
  const { event, request, options, onClaim } = operation;
  const read = RESOURCE_TYPES[event.ResourceType];
  if (!read) throw unknownName('The type is', event.ResourceType, 'one of this provider', Object.keys(RESOURCE_TYPES));
  const desired = await read(event.ResourceProperties);
  const physicalId = heldId(event);
  const before = event.RequestType === 'Update' ? (event.OldResourceProperties ?? {}) : undefined;
  const oldDigest = before && digestOfProperties(before);
  const isRenoted = before && !isDeepStrictEqual(before.Construct, event.ResourceProperties.Construct);
  const applied = await onCluster(desired.properties.Cluster, options, (session) =>
    noting(operation, session, apply(session, { request, desired, physicalId, oldDigest, isRenoted, onClaim })),
  );

  // This may be the rollback of a move to another cluster that was killed, and so gets no Delete.
  const old = before && clusterOf(before);
  if (old && applied.physicalId === physicalId && !isDeepStrictEqual(old.cluster, desired.properties.Cluster)) {
    await ifPossible(options, 6 * SIDE_TRIP_MS, (brief) =>
      onCluster(old.cluster, brief, (session) => deleteUnanswered(session, request, physicalId)),
    );
  }
  return applied.outputs;
}

/** Needs nothing of the properties but the cluster, so that invalid ones never block it. */
async function remove(operation: Operation, physicalId: string): Promise<void> {
  const { event, request, options } = operation;
  const target = clusterOf(event.ResourceProperties);
  if (!target) return;
  const id = parsePhysicalId(physicalId);
  if (id?.unclaimed) {
    // Whatever kept the Create from the cluster must not block its rollback. Only a second delivery could have claimed.
    const claim = await ifPossible(options, SIDE_TRIP_MS, (brief) =>
      onCluster(target.cluster, brief, (session) => session.claims.load(id.key)),
    );
    if (!claim) return;
  }
  const digest = digestOfProperties(event.ResourceProperties);
  const asked = { request, physicalId, digest, isInDefaultCluster: target.cluster === undefined };
  await onCluster(target.cluster, options, (session) =>
    noting(operation, session, deleteResource(session, asked)),
  ).catch((error) => {
    if (!(error instanceof ClusterGone)) throw error;
    refuseOtherCluster(asked);
    options.log({ action: 'nothing to delete', why: error.problem });
    operation.notices.push(`Nothing was deleted: ${error.problem}`);
  });
}

async function noting<T>({ notices }: Operation, session: Session, work: Promise<T>): Promise<T> {
  const result = await work.catch((error: unknown) => Promise.reject(withRemarks(error, [...session.remarks])));
  notices.push(...summarize(session.notices, session.changes));
  return result;
}

/** Undefined if the properties name no valid cluster, in which case nothing was ever applied with them. */
function clusterOf(properties: Mapping | undefined): { cluster?: ClusterReference } | undefined {
  try {
    return { cluster: properties?.Cluster === undefined ? undefined : parse(clusterSchema, properties.Cluster) };
  } catch {
    return undefined;
  }
}

async function onCluster<T>(
  cluster: ClusterReference | undefined,
  options: SessionOptions,
  work: (session: Session) => Promise<T>,
): Promise<T> {
  return Session.run(await connect(cluster, options.deadline), options, work);
}

async function ifPossible<T>(
  options: SessionOptions,
  milliseconds: number,
  work: (brief: SessionOptions) => Promise<T>,
): Promise<T | undefined> {
  const deadline = Deadline.after(Math.min(milliseconds, options.deadline.remainingMs()));
  return work({ ...options, deadline }).catch((error) => {
    options.log({ action: 'skipped looking for leftovers', why: messageOf(error) });
    return undefined;
  });
}
