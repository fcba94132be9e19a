import { Failure } from '../../contract/failure';
import { drive, hasStarted, type Job } from './drive';
import type { ClusterMarks, LiveCluster, Step } from './vendor';

const CREATE = 'create the cluster';

/** Creates the cluster unless it carries these marks already. `onClaim` is called once a cluster may exist. */
export async function provisionCluster(job: Job, marks: ClusterMarks, onClaim: () => void): Promise<LiveCluster> {
  let cluster: LiveCluster | undefined;
  let seen = hasStarted(job, CREATE);
  await drive(job, async () => {
    // A finished operation proves that the cluster was there. A list may only be late.
    seen ||= hasStarted(job, CREATE) && job.vendor.hasFinished !== undefined;
    const found = await job.vendor.find(marks.id);
    const [own, twin] = found.filter((one) => one.marks.id === marks.id && one.state !== 'deleting');
    if (!own && (seen || found.some((one) => one.marks.id === marks.id))) {
      throw new Failure('The cluster was deleted while it was being created');
    }
    if (!own && found[0]) throw nameTaken(found[0], marks);
    onClaim();
    if (!own) return { name: CREATE, start: () => job.vendor.create(marks) };
    [cluster, seen] = [own, true];
    // DigitalOcean does not promise unique names, so two deliveries at once could both succeed. Both keep the older.
    if (twin) return { name: `delete the duplicate ${twin.id}`, start: twin.remove };
    if (found.some((one) => one !== own && one.marks.id === marks.id)) return { name: 'see the duplicate deleted' };
    if (own.state === 'broken') throw new Failure(`Could not ${CREATE}: it is ${own.status}`);
    return nextStep(job, own);
  });
  return cluster!;
}

export async function updateCluster(job: Job, id: string): Promise<LiveCluster> {
  let cluster: LiveCluster | undefined;
  await drive(job, async () => {
    cluster = (await job.vendor.find(id)).find(({ marks, state }) => marks.id === id && state !== 'deleting');
    if (cluster) return nextStep(job, cluster);
    throw new Failure('The cluster that this stack created no longer exists, or these credentials cannot see it', {
      remedy: 'Change Name to create a new one.',
    });
  });
  return cluster!;
}

/** Deletes the clusters that `doomed` picks, and waits until they are gone. */
export function deleteClusters(job: Job, id: string, doomed: (cluster: LiveCluster) => boolean): Promise<void> {
  return drive(job, async () => {
    const cluster = (await job.vendor.find(id)).find(doomed);
    const start = cluster?.state === 'deleting' ? undefined : cluster?.remove;
    return cluster && { name: `delete the cluster ${cluster.id}`, start };
  });
}

/** A broken cluster is still sent changes, since a rollback may be what mends it. */
function nextStep(job: Job, cluster: LiveCluster): Step | undefined {
  if (cluster.state === 'busy') return { name: `see the cluster running (it is ${cluster.status})` };
  const step = cluster.steps().find(({ name, unseen }) => !(unseen && hasStarted(job, name)));
  if (step && cluster.state === 'broken' && (!step.start || hasStarted(job, step.name))) {
    throw new Failure(`Could not ${step.name}: the cluster is ${cluster.status}`);
  }
  return step;
}

function nameTaken({ marks }: LiveCluster, { owner }: ClusterMarks): Failure {
  return marks.owner === owner
    ? new Failure('This needs a new cluster, but the one that this resource created earlier still has the name', {
        remedy: 'Change Name. That cluster was left as it is.',
      })
    : new Failure('A cluster of this name exists, and this resource did not create it', {
        remedy: 'Choose another Name. That cluster was left as it is.',
      });
}
