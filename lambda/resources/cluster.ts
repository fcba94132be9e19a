import * as v from 'valibot';
import { digest } from '../../core/basics/digest';
import type { ClusterProgress, Job } from '../../core/clusters/managed/drive';
import { deleteClusters, provisionCluster, updateCluster } from '../../core/clusters/managed/lifecycle';
import { formatReference } from '../../core/clusters/managed/reference';
import type { LiveCluster } from '../../core/clusters/managed/vendor';
import { compareVersions } from '../../core/clusters/managed/version';
import { type ClusterProperties, clusterProperties, type NodePoolProperties } from '../../core/contract/cluster';
import { about, Failure, messageOf } from '../../core/contract/failure';
import { type Mapping, parse } from '../../core/contract/schema';
import { keyOf, parsePhysicalId } from '../../core/engine/claims/physical-id';
import { idBeforeClaim, type Operation } from '../../core/engine/perform';
import type { SessionOptions } from '../../core/engine/session/session';
import { Deadline } from '../../core/net/deadline';
import type { Invocation, InvocationResult } from '../invocation';

/** A physical id is this, a hash of the properties that cannot change, and the key of the request that made it. */
const ID_START = 'cfnk8s-cluster-1-';

/** A cluster younger than this may stem from the deployment that is being rolled back. An older one does not. */
const YOUNG_MS = 2 * 3_600_000;
/** Lets a Create that a Delete has overtaken get its request out. */
const OVERTAKEN_MS = 5000;
const SIDE_TRIP_MS = 10_000;

/** An operation on a cluster, with what it has achieved so far. */
interface ClusterOperation extends Operation {
  readonly options: SessionOptions;
  readonly progress: {
    /** From the moment that a cluster may exist under this id, even a failure must answer with it. */
    physicalId: string;
    readonly byCluster: Mapping;
  };
}

/** Carries out an event of Custom::KubernetesCluster. */
export async function performOnCluster({ operation, options, cutOff, carried }: Invocation): Promise<InvocationResult> {
  const progress = { physicalId: idBeforeClaim(operation), byCluster: { ...carried } };
  const outcome = await cutOff.race(attributesAfter({ ...operation, options, progress })).then(
    (outputs) => ({ outputs }),
    (error: Error) => ({ error }),
  );
  return { ...outcome, physicalId: progress.physicalId, notices: [], carried: progress.byCluster };
}

async function attributesAfter(operation: ClusterOperation): Promise<Record<string, string> | undefined> {
  const { verb, physicalId = '', options } = operation;
  if (verb === 'Delete') return void (await remove(operation, physicalId));

  const wanted = parse(clusterProperties, operation.properties);
  const cluster = await concerning(wanted, createOrUpdate(operation, wanted));
  if (compareVersions(cluster.version, wanted.Version) > 0) {
    options.log({ action: 'kept the newer version', version: cluster.version, why: 'a cluster is never downgraded' });
  }
  const { id: Id, version: Version, endpoint: Endpoint } = cluster;
  return { Reference: formatReference(wanted, Id), Name: wanted.Name, Id, Version, Endpoint };
}

async function createOrUpdate(operation: ClusterOperation, wanted: ClusterProperties): Promise<LiveCluster> {
  const { request, physicalId: held, oldProperties, progress } = operation;
  if (held?.startsWith(idPrefix(wanted))) {
    const former = ifValid(oldProperties);
    const moved = former && idPrefix(former) !== idPrefix(wanted);
    const cluster = await updateCluster(await jobFor(operation, wanted, moved ? [] : former?.NodePools), held);
    if (moved) await removeUnansweredReplacement(operation, former, cluster);
    return cluster;
  }

  const id = idPrefix(wanted) + keyOf(request);
  const job = await jobFor(operation, wanted);
  const found = held ? await job.vendor.find(id) : [];
  const earlier = found.find((cluster) => isOwn(operation, wanted, cluster) && cluster.marks.id !== id)?.marks.id;
  if (!earlier) return provisionCluster(job, { id, owner: ownerOf(operation) }, () => (progress.physicalId = id));

  // The reverse of a replacement. What sizes that cluster's pools were left at is unknown.
  const unknownSizes = wanted.NodePools.map((pool) => ({ ...pool, Count: NaN }));
  const cluster = await updateCluster(await jobFor(operation, wanted, unknownSizes), earlier);
  // Only now: a failure that named this id would have CloudFormation delete it.
  progress.physicalId = earlier;
  return cluster;
}

/** A replacement that never answered gets no Delete, only this reverse Update. */
function removeUnansweredReplacement(
  operation: ClusterOperation,
  at: ClusterProperties,
  kept: LiveCluster,
): Promise<void> {
  return removeIfPossible(
    operation,
    at,
    (cluster) => isOwn(operation, at, cluster) && isYoung(cluster) && cluster.createdAt > kept.createdAt,
  );
}

async function remove(operation: ClusterOperation, id: string): Promise<void> {
  const properties = operation.properties;
  if (id.startsWith(ID_START)) {
    const wanted = parse(clusterProperties, properties);
    return concerning(wanted, removeById(operation, wanted, id));
  }
  const wanted = ifValid(properties);
  if (!wanted) return;
  const unclaimed = parsePhysicalId(id);
  if (unclaimed) {
    // Whatever kept the Create from the cloud must not block its rollback. Only a second delivery could have got there.
    return removeIfPossible(operation, wanted, ({ marks }) => marks.id === idPrefix(wanted) + unclaimed.key);
  }
  // CloudFormation made this id up, because the Create has not answered.
  await operation.options.deadline.sleep(OVERTAKEN_MS);
  const isToGo = (cluster: LiveCluster): boolean => isOwn(operation, wanted, cluster) && isYoung(cluster);
  await concerning(wanted, deleteClusters(await jobFor(operation, wanted), id, isToGo));
}

async function removeById(operation: ClusterOperation, wanted: ClusterProperties, id: string): Promise<void> {
  if (!id.startsWith(idPrefix(wanted))) {
    throw new Failure('These properties are not those that the cluster was created with, so it cannot be found', {
      remedy: `Restore them, or delete the cluster that is marked ${id} by hand and retain this resource.`,
    });
  }
  await deleteClusters(await jobFor(operation, wanted), id, (cluster) => {
    if (cluster.marks.id !== id) return false;
    if (!wanted.DeletionProtection || isYoung(cluster) || cluster.state === 'deleting') return true;
    throw new Failure('It has DeletionProtection', {
      remedy: 'Turn that off in an update first, or retain this resource.',
    });
  });
}

/** Gives up quietly if the cloud cannot be asked. A cluster that it does find is deleted like any other. */
async function removeIfPossible(
  operation: ClusterOperation,
  wanted: ClusterProperties,
  isToGo: (cluster: LiveCluster) => boolean,
): Promise<void> {
  const { options } = operation;
  const deadline = Deadline.after(Math.min(SIDE_TRIP_MS, options.deadline.remainingMs()));
  const { vendor } = await jobFor({ ...operation, options: { ...options, deadline } }, wanted);
  const found = await vendor.find('').catch((error: unknown) => {
    options.log({ action: 'skipped looking for leftovers', why: messageOf(error) });
    return [];
  });
  if (found.some(isToGo)) await concerning(wanted, deleteClusters(await jobFor(operation, wanted), '', isToGo));
}

async function jobFor(
  { options: { deadline, log }, progress }: ClusterOperation,
  wanted: ClusterProperties,
  formerPools: readonly NodePoolProperties[] = [],
): Promise<Job> {
  const vendor =
    wanted.Cloud === 'gcp'
      ? new (await import('../../core/clusters/gke/vendor')).Gke(wanted, formerPools, deadline)
      : new (await import('../../core/clusters/doks/vendor')).Doks(wanted, deadline);
  // Each cluster has its own, since an operation can be polled only where it runs.
  return { vendor, deadline, log, progress: (progress.byCluster[idPrefix(wanted)] ??= {}) as ClusterProgress };
}

function idPrefix(wanted: ClusterProperties): string {
  const place =
    wanted.Cloud === 'gcp'
      ? [wanted.Project, wanted.Location, wanted.Network, wanted.Subnetwork]
      : [wanted.Region, wanted.VpcUuid];
  return `${ID_START}${digest([wanted.Cloud, wanted.Name, ...place], 10)}-`;
}

function ownerOf({ request }: ClusterOperation): string {
  return digest([request.stackId, request.logicalId]);
}

/** Whether this resource, by any request, created the cluster with these properties. */
function isOwn(operation: ClusterOperation, wanted: ClusterProperties, { marks }: LiveCluster): boolean {
  return marks.owner === ownerOf(operation) && marks.id?.startsWith(idPrefix(wanted)) === true;
}

function isYoung({ createdAt }: LiveCluster): boolean {
  return Date.now() - createdAt < YOUNG_MS;
}

/** Nothing was ever done with properties that are not valid. */
function ifValid(properties: unknown): ClusterProperties | undefined {
  const result = v.safeParse(clusterProperties, properties);
  return result.success ? result.output : undefined;
}

function concerning<T>({ Cloud, Name }: ClusterProperties, work: Promise<T>): Promise<T> {
  return work.catch((error) => Promise.reject(about(`${Cloud === 'gcp' ? 'GKE' : 'DOKS'} cluster ${Name}`, error)));
}
