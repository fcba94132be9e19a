import { setTimeout as sleep } from 'node:timers/promises';
import { KUBERNETES_RESOURCE_TYPE } from '../../../core/contract/kubernetes';
import type { ResourceRequest } from '../../local/cloudformation/event';
import type { Target } from '../contender';
import { BUNDLE } from '../provider';
import { median } from '../race';
import { type Table, time } from '../table';

const WAIT_MS = 15_000;
/** The rounds overlap, as a function that waits is idle. Each starts this much after the one before. */
const STAGGER_MS = 1500;

/** How long after the change that ends its wait a Create, and then a Delete, is answered. */
async function delays({ cloud, clusterName, roleArn, node }: Target, name: string): Promise<number[]> {
  const env = { CLUSTER_NAME: clusterName };
  const lambda = cloud.lambda.createFunction({ name, roleArn, code: BUNDLE, env, node });
  const content = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name } };
  const waitFor = { jsonPath: '.data.state', equals: 'ready' };
  const resource = {
    StackId: cloud.cloudFormation.stackId(name),
    LogicalResourceId: 'Bench',
    ResourceType: KUBERNETES_RESOURCE_TYPE,
    ResourceProperties: { ServiceToken: lambda.arn, Objects: [{ name, content, waitFor }] },
  };
  let PhysicalResourceId: string | undefined;

  async function delayOf(RequestType: ResourceRequest['RequestType'], change: object): Promise<number> {
    const sentAt = performance.now();
    const answered = cloud.cloudFormation.deliver({ ...resource, RequestType, PhysicalResourceId });
    await sleep(WAIT_MS);
    const changedAt = performance.now();
    await cloud.kube.patch('v1', 'ConfigMap', 'default', name, change);
    const { status, reason, physicalId, answeredInMs = NaN } = await answered;
    const ms = sentAt + answeredInMs - changedAt;
    if (status !== 'SUCCESS' || ms < 0) throw new Error(`The ${RequestType} did not wait for the change. ${reason}`);
    PhysicalResourceId = physicalId;
    return ms;
  }

  try {
    const ready = await delayOf('Create', { data: { state: 'ready' }, metadata: { finalizers: ['example.com/held'] } });
    return [ready, await delayOf('Delete', { metadata: { finalizers: null } })];
  } finally {
    await lambda.kill();
  }
}

export const wait: Table = {
  title: `From the end of a wait of ${WAIT_MS / 1000} s to the answer`,
  rounds: 5,
  columns: ['Wait', 'Median', 'Longest'],
  async *rows({ direct, rounds }) {
    const runs = await Promise.all(
      Array.from({ length: rounds }, (_, n) => sleep(n * STAGGER_MS).then(() => delays(direct, `wait-${n}`))),
    );
    for (const [n, name] of ['Create, until its object is ready', 'Delete, until a finalizer is gone'].entries()) {
      const times = runs.map((run) => run[n]!);
      yield [name, time({ ms: median(times) }), time({ ms: Math.max(...times) })];
    }
  },
};
