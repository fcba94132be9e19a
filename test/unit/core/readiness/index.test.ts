import { readiness } from '../../../../core/readiness';

const API_VERSIONS = {
  Deployment: 'apps/v1',
  StatefulSet: 'apps/v1',
  DaemonSet: 'apps/v1',
  ReplicaSet: 'apps/v1',
  Job: 'batch/v1',
  Ingress: 'networking.k8s.io/v1',
  APIService: 'apiregistration.k8s.io/v1',
  CustomResourceDefinition: 'apiextensions.k8s.io/v1',
  Widget: 'example.com/v1',
};

function judge(kind, status, { spec, metadata, waitFor, quietMs, ...rest } = {}) {
  const object = { apiVersion: API_VERSIONS[kind] ?? 'v1', kind, spec: { replicas: 3, ...spec }, status, ...rest };
  const { state, message } = readiness(
    { ...object, metadata: { name: 'a', generation: 2, ...metadata } },
    waitFor,
    quietMs,
  );
  return `${state}: ${message}`;
}

const condition = (type, status, rest) => ({ conditions: [{ type, status, ...rest }] });
const seen = { observedGeneration: 2 };
const up = { ...seen, replicas: 3, updatedReplicas: 3, readyReplicas: 3, availableReplicas: 3 };
const overdue = condition('Progressing', 'False', {
  reason: 'ProgressDeadlineExceeded',
  lastUpdateTime: '2026-01-01T10:00:00Z',
});
const changedAt = (time) => ({ metadata: { managedFields: [{ time, fieldsV1: { 'f:spec': {} } }] } });
const complete = condition('Progressing', 'True', {
  reason: 'NewReplicaSetAvailable',
  lastUpdateTime: '2026-01-01T10:00:00Z',
});
const after = (quietMs, time = '2026-01-01T10:00:05Z') => ({
  ...changedAt(time),
  spec: { progressDeadlineSeconds: 60 },
  quietMs,
});
const starting = { ...seen, replicas: 3, updatedReplicas: 3 };
const deleted = { metadata: { deletionTimestamp: '2026-01-01T10:00:00Z' } };
const daemons = { ...seen, desiredNumberScheduled: 2, numberReady: 2, numberAvailable: 2 };

test.each([
  ['Deployment', up, {}, 'ready: 3 of 3 pods ready'],
  ['Deployment', up, deleted, 'waiting: it is being deleted'],
  ['Deployment', {}, { spec: { replicas: 0 } }, 'waiting: its controller has not seen'],
  ['Deployment', seen, {}, 'waiting: 0 of 3 pods ready'],
  ['Deployment', seen, { spec: { paused: true } }, 'ready'],
  ['Deployment', { ...up, updatedReplicas: 1 }, {}, 'waiting: 1 of 3 pods updated'],
  ['Deployment', { ...up, replicas: 4 }, {}, 'waiting: 1 old pod'],
  ['Deployment', { ...up, availableReplicas: 2 }, {}, 'waiting: 2 of 3 pods available'],
  ['Deployment', { ...seen, ...overdue }, changedAt('2026-01-01T09:50:00Z'), 'failed: 0 of 3 pods ready'],
  ['Deployment', { ...seen, ...overdue }, changedAt('2026-01-01T10:00:05Z'), 'waiting'],
  ['Deployment', { ...starting, ...overdue }, after(61_000), 'failed: 0 of 3 pods ready'],
  ['Deployment', { ...starting, ...complete }, after(61_000), 'failed: 0 of 3 pods ready'],
  ['Deployment', { ...starting, ...complete }, { ...after(61_000), waitFor: { condition: 'Available' } }, 'failed'],
  ['Deployment', { ...starting, ...complete }, after(59_000), 'waiting'],
  ['Deployment', { ...starting, ...complete, readyReplicas: 1 }, after(61_000), 'waiting'],
  ['Deployment', { ...starting, ...complete }, after(61_000, '2026-01-01T09:50:00Z'), 'waiting'],
  ['Deployment', { ...seen, ...complete }, after(61_000), 'waiting'],
  ['Deployment', { observedGeneration: 1, ...overdue }, {}, 'waiting'],
  ['ReplicaSet', { ...seen, ...condition('ReplicaFailure', 'True', { message: 'exceeded quota' }) }, {}, 'quota'],
  ['StatefulSet', { ...up, updatedReplicas: 1 }, {}, 'waiting'],
  [
    'StatefulSet',
    { ...up, updatedReplicas: 1 },
    { spec: { updateStrategy: { rollingUpdate: { partition: 2 } } } },
    'ready:',
  ],
  ['StatefulSet', { ...up, updatedReplicas: 0 }, { spec: { updateStrategy: { type: 'OnDelete' } } }, 'ready:'],
  ['DaemonSet', daemons, {}, 'waiting: 0 of 2 pods updated'],
  ['DaemonSet', { ...daemons, updatedNumberScheduled: 2 }, {}, 'ready:'],
  ['Job', { active: 1, failed: 2 }, {}, 'waiting: 0 of 1 pods completed, 2 failed'],
  ['Job', condition('Complete', 'True'), deleted, 'ready:'],
  ['Job', condition('Failed', 'True', { reason: 'Limit' }), {}, 'failed: it failed (Limit)'],
  ['Job', condition('Failed', 'True'), { waitFor: { condition: 'Complete' } }, 'failed:'],
  ['Pod', { phase: 'Running' }, {}, 'waiting:'],
  ['Pod', { phase: 'Running', ...condition('Ready', 'True') }, {}, 'ready:'],
  ['Pod', { phase: 'Succeeded' }, {}, 'ready:'],
  ['Pod', { phase: 'Failed', reason: 'Evicted' }, {}, 'failed: it failed (Pod a was stopped'],
  ['Service', {}, {}, 'ready:'],
  ['Service', { loadBalancer: {} }, { spec: { type: 'LoadBalancer' } }, 'waiting:'],
  ['Ingress', { loadBalancer: { ingress: [{ hostname: 'h' }] } }, {}, 'ready:'],
  ['PersistentVolumeClaim', { phase: 'Pending' }, {}, 'waiting:'],
  ['PersistentVolumeClaim', { phase: 'Bound' }, {}, 'ready:'],
  ['APIService', condition('Available', 'False', { reason: 'MissingEndpoints' }), {}, 'MissingEndpoints'],
  ['CustomResourceDefinition', { conditions: null }, {}, 'waiting:'],
  ['CustomResourceDefinition', condition('Established', 'True'), {}, 'ready:'],
  ['CustomResourceDefinition', condition('NamesAccepted', 'False'), {}, 'failed:'],
  ['Namespace', { phase: 'Terminating' }, {}, 'waiting:'],
  ['Widget', undefined, {}, 'ready:'],
  ['Widget', { conditions: ['odd', null] }, {}, 'ready:'],
  ['Widget', { observedGeneration: '1' }, {}, 'waiting:'],
  ['Widget', condition('Ready', 'False', { message: 'why' }), {}, 'waiting: condition Ready is False (why)'],
  ['Widget', condition('Ready', 'True', { observedGeneration: 1 }), {}, 'waiting:'],
  ['Widget', condition('Reconciling', 'True'), {}, 'waiting:'],
  ['Widget', condition('Stalled', 'True'), {}, 'failed:'],
  ['Widget', condition('Synced', 'True'), { waitFor: { condition: 'synced' } }, 'ready:'],
  ['Widget', condition('Degraded', 'False'), { waitFor: { condition: 'Degraded=False' } }, 'ready:'],
  ['Widget', condition('Synced', 'True'), { waitFor: { condition: 'Ready' } }, 'no condition Ready, only Synced'],
])('%s %j %j', (kind, status, rest, expected) => {
  const verdict = judge(kind, status, rest);
  if (/^(ready|waiting|failed)/.test(expected)) expect(verdict.slice(0, expected.length)).toBe(expected);
  else expect(verdict).toMatch(new RegExp(`^waiting: .*${expected}`));
});

describe('a JSONPath', () => {
  const waitFor = { jsonPath: '{.status.phase}', equals: ['Completed'], failsOn: ['Failed'] };

  test.each([
    [undefined, 'waiting: {.status.phase} has no value'],
    [{ phase: 'New' }, 'waiting: {.status.phase} is New, not Completed'],
    [{ phase: 'Completed' }, 'ready: {.status.phase} is Completed'],
    [
      { phase: 'Failed', validationErrors: ['a', 'b'], errors: 2 },
      'failed: {.status.phase} is Failed (a; b; errors: 2)',
    ],
  ])('%j', (status, expected) => expect(judge('Widget', status, { waitFor })).toBe(expected));

  test.each([
    [{}, 'ready'],
    [{ equals: ['other'] }, 'waiting'],
    [{ failsOn: ['aHVudGVy'] }, 'failed'],
  ])("never shows a Secret's data: %j", (rule, state) => {
    const verdict = judge('Secret', {}, { data: { a: 'aHVudGVy' }, waitFor: { jsonPath: '{..a}', ...rule } });
    expect(verdict).toMatch(new RegExp(`^${state}:`));
    expect(verdict).not.toContain('aHVudGVy');
  });
});

test("a wait for a value that is missing quotes the object's own reason", () => {
  const status = { phase: 'Unavailable', message: 'NoSuchBucket' };
  const location = { apiVersion: 'velero.io/v1', kind: 'BackupStorageLocation', metadata: { name: 'old' }, status };
  expect(readiness(location, { jsonPath: '{.status.lastSyncedTime}' })).toMatchObject({
    state: 'waiting',
    message: expect.stringMatching(/has no value.*NoSuchBucket/),
  });
});
