import { eventually } from '../../support/eventually';
import { nextSecond } from '../../support/next-second';
import { widget } from '../../support/samples';
import { useWorld } from '../../support/world';
import {
  configMap,
  entry,
  inFlight,
  job,
  loadBalancer,
  object,
  pod,
  scene,
  standIn,
  volumeClaim,
  widgetCrd,
  workload,
} from '../../support/entries';

const world = useWorld();
const Wait = true;
const SLOW = 'stand-in/delay:1000';
const BROKEN = 'stand-in/pull-failure';
const uniqueGroup = () => `${world.uniqueName()}.example.com`;
const ingress = (name) =>
  object('networking.k8s.io/v1', 'Ingress', name, {
    spec: { defaultBackend: { service: { name, port: { number: 80 } } } },
  });

test.concurrent('each built-in kind is awaited until it works', async () => {
  const { create, live } = await scene(world);
  const hasAddress = { loadBalancer: { ingress: [{ hostname: expect.any(String) }] } };
  const kinds = [
    [workload('Deployment', 'deployment', SLOW, { replicas: 2 }), { availableReplicas: 2 }],
    [workload('StatefulSet', 'stateful', SLOW, { replicas: 2 }), { readyReplicas: 2 }],
    [workload('DaemonSet', 'daemon', SLOW), { numberReady: 1 }],
    [job('job', SLOW), { conditions: expect.arrayContaining([expect.objectContaining({ status: 'True' })]) }],
    [pod('pod', SLOW), { phase: 'Running' }],
    [standIn(loadBalancer('service'), 'delay', '1000'), hasAddress],
    [standIn(ingress('ingress'), 'delay', '1000'), hasAddress],
    [standIn(volumeClaim('claim'), 'delay', '1000'), { phase: 'Bound' }],
  ];
  const outcome = await create(
    kinds.map(([content]) => entry(content)),
    { Wait },
  );
  expect(outcome).toSucceed();
  for (const [content, status] of kinds) {
    expect(await live(content)).toMatchObject({ status });
    expect(outcome.logs).toMatch(new RegExp(`"waiting","object":"${content.kind} `));
  }
});

test.concurrent('an update waits for the new pods, though the old ones are ready', async () => {
  const { create, update, Namespace } = await scene(world);
  const all = (image) =>
    ['Deployment', 'StatefulSet', 'DaemonSet'].map((kind) => entry(workload(kind, kind.toLowerCase(), image)));
  expect(await create(all('app:1'), { Wait })).toSucceed();
  expect(await update(all(SLOW), { Wait })).toSucceed();
  const pods = (await world.kube.list('v1', 'Pod', Namespace)).filter(({ metadata }) => !metadata.deletionTimestamp);
  expect(pods).toMatchObject(Array(3).fill({ spec: { containers: [{ image: SLOW }] }, status: { phase: 'Running' } }));
});

test.concurrent('the time that old pods take to stop does not count against a rollback', async () => {
  const { create, update, resource } = await scene(world);
  const app = (image) =>
    entry(workload('Deployment', 'app', image, { strategy: { type: 'Recreate' }, progressDeadlineSeconds: 5 }));
  expect(await create([app(SLOW)], { Wait })).toSucceed();
  expect(await update([app('stand-in/slow-stop:8000')], { Wait }, { cleanup: false })).toSucceed();
  expect(await resource.rollback()).toSucceed();
});

test.concurrent('nothing is awaited by default, and waitFor overrides Wait', async () => {
  const { create, update } = await scene(world);
  const never = workload('Deployment', 'never', 'stand-in/never-ready');
  expect(await create([entry(never)])).toSucceed();
  expect(await update([entry(never, { waitFor: false })], { Wait })).toSucceed();
  expect(await update([entry(job('job', 'stand-in/fail'), { waitFor: true })])).toFailWith('Job ', 'it failed');
});

describe('a terminal state fails long before the timeout', () => {
  test.concurrent.each([
    ['a failed Job', job('it', 'stand-in/fail'), /BackoffLimitExceeded.*main exited with code 1/],
    ['a failed Pod', pod('it', 'stand-in/fail', { restartPolicy: 'Never' }), /it failed.*exited with code 1/],
    ['a Job that fails and vanishes', job('it', 'stand-in/fail', { ttlSecondsAfterFinished: 0 }), /BackoffLimit/],
    [
      'a Deployment past its progress deadline',
      workload('Deployment', 'it', BROKEN, { progressDeadlineSeconds: 2 }),
      /progressDeadlineSeconds.*could not be pulled/,
    ],
  ])('%s', async (_, content, reason) => {
    const { create, Namespace } = await scene(world);
    const outcome = await create([entry(content)], { Wait, ServiceTimeout: 3600 });
    expect(outcome).toFailWith(new RegExp(`^${content.kind} ${Namespace}/it: `), reason);
  });

  test.concurrent('a Deployment whose progress Kubernetes does not time, as it is no rollout', async () => {
    const { create, update, live } = await scene(world);
    const scaledTo = (replicas) => workload('Deployment', 'it', BROKEN, { replicas, progressDeadlineSeconds: 2 });
    expect(await create([entry(scaledTo(0))], { Wait })).toSucceed();
    const outcome = await update([entry(scaledTo(1))], { Wait, ServiceTimeout: 30 });
    expect(outcome).toFailWith(/progressDeadlineSeconds.*could not be pulled/);
    const stale = expect.objectContaining({ reason: 'NewReplicaSetAvailable' });
    expect((await live(scaledTo(1))).status.conditions).toContainEqual(stale);
  });
});

test.concurrent.each([
  ['succeeded', 'app:1', { status: 'SUCCESS', data: { Succeeded: '1' } }],
  ['failed', 'stand-in/fail', { status: 'FAILED', reason: expect.stringContaining('BackoffLimitExceeded') }],
])('a Job that %s and vanished between two looks is judged by its outcome', async (_, image, expected) => {
  const proxy = await world.faultProxy();
  const { create, live } = await scene(world, { function: proxy.function });
  const brief = job('brief', image, { ttlSecondsAfterFinished: 0 });
  let written = false;
  proxy.hook = async ({ method, path }) => {
    if (!path.includes('/jobs')) return;
    if (written) await eventually(async () => expect(await live(brief)).toBeUndefined());
    written ||= method === 'PATCH';
  };
  const Outputs = { Succeeded: { Object: 'brief', JsonPath: '{.status.succeeded}' } };
  expect(await create([entry(brief)], { Wait, Outputs })).toMatchObject(expected);
});

test.concurrent('a volume claim that waits for its first consumer holds nothing up', async () => {
  const { create, live } = await scene(world);
  const storageClassName = world.uniqueName();
  const storageClass = object('storage.k8s.io/v1', 'StorageClass', storageClassName, {
    provisioner: 'disks.example.com',
    volumeBindingMode: 'WaitForFirstConsumer',
  });
  const [used, unused] = ['used', 'unused'].map((name) => volumeClaim(name, { storageClassName }));
  const user = pod('user', 'app:1', { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'used' } }] });
  const entries = [entry(user, { dependsOn: ['used'] }), entry(used), entry(unused), entry(storageClass)];
  expect(await create(entries, { Wait })).toSucceed();
  expect([(await live(used)).status.phase, (await live(unused)).status.phase]).toEqual(['Bound', 'Pending']);
});

test.concurrent('a custom resource is ready by its conditions, once they describe its latest spec', async () => {
  const { create, update, setStatus } = await scene(world);
  const group = uniqueGroup();
  const entries = (size, waitFor?) => [entry(widgetCrd(group)), entry(widget(group, 'db', { size }), { waitFor })];
  const report = (observedGeneration, type, status, message?) =>
    setStatus(widget(group, 'db'), { observedGeneration, conditions: [{ type, status, message }] });

  const creation = inFlight((send) => create(entries(1, { condition: 'Ready' }), {}, send));
  await creation.logged('it has no condition Ready');
  await report(1, 'Ready', 'True');
  expect(await creation.outcome).toSucceed();

  const growth = inFlight((send) => update(entries(2), { Wait }, send));
  await growth.logged('has not seen the latest change');
  await report(2, 'Ready', 'False', 'resizing');
  await growth.logged('condition Ready is False (resizing)');
  await report(2, 'Stalled', 'True', 'out of disks');
  expect(await growth.outcome).toFailWith('/db: it has stalled (out of disks)');
});

test.concurrent(
  "a well-known kind fails on its controller's verdict, and its rollback is not judged by that",
  async () => {
    const { create, update, resource, setStatus } = await scene(world);
    const group = `${world.uniqueName()}.services.k8s.aws`;
    const entries = (size) => [entry(widgetCrd(group)), entry(widget(group, 'queue', { size }))];
    async function answered(operation, waitsFor, type, message?) {
      const { logged, outcome } = inFlight(operation);
      await logged(waitsFor);
      // The times of an object's writes are exact only to the second.
      await nextSecond();
      await setStatus(widget(group, 'queue'), { conditions: [{ type, status: 'True', message }] });
      return outcome;
    }
    expect(
      await answered((send) => create(entries(1), { Wait }, send), 'no condition', 'ACK.ResourceSynced'),
    ).toSucceed();
    const growth = await answered(
      (send) => update(entries(2), { Wait }, send),
      'has not seen',
      'ACK.Terminal',
      'too big',
    );
    expect(growth).toFailWith('/queue: condition ACK.Terminal is True (too big)');
    expect(await answered((send) => resource.rollback(send), 'too big', 'ACK.ResourceSynced')).toSucceed();
  },
);

test.concurrent('a custom resource without a status is not called ready while its operator starts', async () => {
  const { create, setStatus } = await scene(world);
  const group = uniqueGroup();
  const operator = workload('Deployment', 'operator', 'stand-in/delay:6500');
  const entries = [widgetCrd(group), operator, widget(group, 'db'), widget(group, 'passive')].map((one) => entry(one));
  const creation = inFlight((send) => create(entries, { Wait }, send));
  await creation.logged('"ready","object":"Deployment');
  await setStatus(widget(group, 'db'), { conditions: [{ type: 'Ready', status: 'False', message: 'starting' }] });
  await creation.logged('starting');
  await setStatus(widget(group, 'db'), { conditions: [{ type: 'Ready', status: 'True' }] });
  expect(await creation.outcome).toSucceed();
});

test.concurrent('an entry is written only when what it depends on is ready, and deleted before it', async () => {
  const { create, live, setStatus, resource } = await scene(world);
  const [front, settings] = [standIn(loadBalancer('front'), 'never-ready'), configMap('settings')];
  const app = workload('Deployment', 'app');
  const entries = [entry(settings, { dependsOn: 'front' }), entry(front), entry(app, { dependsOn: ['settings'] })];
  const creation = inFlight((send) => create(entries, {}, send));
  await creation.logged('no load balancer');
  expect([await live(settings), await live(app)]).toEqual([undefined, undefined]);
  await setStatus(front, { loadBalancer: { ingress: [{ hostname: 'front.invalid' }] } });
  expect(await creation.outcome).toSucceed();
  expect(await live(app)).toBeDefined();
  expect((await resource.delete()).logs).toMatch(/"deleted","object":"Deployment.*"deleted","object":"ConfigMap/s);
});

test.concurrent('a cycle is refused with its edges, before anything is written', async () => {
  const { create, live } = await scene(world);
  const entries = [
    entry(configMap('free')),
    entry(configMap('a'), { dependsOn: ['b'] }),
    entry(configMap('b', { uid: '{{output:Uid}}' })),
    entry(configMap('c'), { dependsOn: ['a'] }),
  ];
  const outcome = await create(entries, { Outputs: { Uid: { Object: 'c', JsonPath: '.metadata.uid' } } });
  expect(outcome).toFailWith('cycle: a depends on b; b uses output Uid of c; c depends on a.');
  expect(await live(configMap('free'))).toBeUndefined();
});

describe('a timeout says what the pods and events said', () => {
  const quota = object('v1', 'ResourceQuota', 'quota', { spec: { hard: { pods: '0' } } });
  const mounting = { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'missing' } }] };
  test.concurrent.each([
    [
      'image pull, unschedulable, crash loop',
      [
        workload('Deployment', 'pull', BROKEN),
        workload('StatefulSet', 'big', 'stand-in/unschedulable'),
        workload('DaemonSet', 'crash', 'stand-in/crash-loop'),
      ],
      [
        /pull: 0 of 1 pods ready after \d+s\. Image stand-in\/pull-failure could not be pulled.*Warnings: Failed: /,
        /big: .*Pod big-0 cannot be scheduled \(.*Insufficient cpu.*Add nodes/,
        /crash: .*Container main keeps exiting with code 1/,
      ],
    ],
    [
      'quota',
      [quota, workload('Deployment', 'web'), job('batch', 'app:1')],
      [/web: [^/]*exceeded quota/, /batch: 0 of 1 pods completed[^/]*FailedCreate: [^/]*exceeded quota/],
    ],
    [
      'probe, volume, load balancer',
      [
        workload('Deployment', 'deaf', 'stand-in/never-ready'),
        pod('disk', 'app:1', mounting),
        standIn(loadBalancer('front'), 'never-ready'),
      ],
      [/deaf: .*readiness probe.*statuscode: 503/, /disk: .*"missing" not found/, /front: no load balancer/],
    ],
  ])('%s', async (_, objects, reasons) => {
    const { create, update, setStatus, Namespace } = await scene(world);
    const entries = objects.map((content) => entry(content));
    if (objects.includes(quota)) {
      // A new quota takes a moment to come into force, and a pod could slip in before it.
      expect(await create([entry(quota)])).toSucceed();
      // Its controller would write this, but may be held up while other tests' CRDs come and go.
      await setStatus(quota, { hard: { pods: '0' }, used: { pods: '0' } });
      const probe = ['run', 'probe', '--image=probe', '--dry-run=server', '-n', Namespace];
      await eventually(async () => expect((await world.kubectl(probe)).stderr).toContain('exceeded quota'));
    }
    // The warnings come first, so that a slow machine cannot run out of time before them.
    expect(await (objects.includes(quota) ? update(entries) : create(entries))).toSucceed();
    await eventually(async () => {
      const warned = (await world.kube.list('v1', 'Event', Namespace)).filter(({ type }) => type === 'Warning');
      const names = warned.map((event) => event.involvedObject.name.split('-')[0]);
      const withPods = objects.filter(({ spec }) => spec.template ?? spec.containers);
      expect(new Set(names)).toEqual(new Set(withPods.map(({ metadata }) => metadata.name)));
    });
    expect(await update(entries, { Wait, ServiceTimeout: 12 })).toFailWith(...reasons);
  });
});

test.concurrent('a rollback gets a StatefulSet past the pod that never started', async () => {
  const { create, update, resource, live } = await scene(world);
  const db = (image) => entry(workload('StatefulSet', 'db', image));
  const first = pod('db-0', '');
  expect(await create([db('app:1')], { Wait })).toSucceed();
  expect(await update([db(BROKEN)], {}, { cleanup: false })).toSucceed();
  await eventually(async () => expect((await live(first)).status.containerStatuses[0].image).toBe(BROKEN));
  expect(await resource.rollback()).toSucceed();
  expect(await live(first)).toMatchObject({ spec: { containers: [{ image: 'app:1' }] }, status: { phase: 'Running' } });
});
