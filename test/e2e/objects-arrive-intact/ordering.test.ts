import { eventually } from '../../support/eventually';
import { asEntries, logLines, sample, settings, widget, widgetCrd, workload } from '../../support/samples';
import { useWorld } from '../../support/world';

const world = useWorld();

const kindsIn = (outcome, action: string): string[] =>
  logLines(outcome).flatMap((line) => (line.action === action ? [line.object.split(' ')[0]] : []));

test('a list in the worst order is created in the order of need, and deleted the other way', async () => {
  const Namespace = world.uniqueName('ordered');
  const group = `${Namespace}.example.com`;
  // Its backend never runs, so it would refuse any ConfigMap or Widget that came after it.
  const webhook = sample('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration', Namespace, {
    webhooks: [
      {
        name: group,
        admissionReviewVersions: ['v1'],
        sideEffects: 'None',
        clientConfig: { service: { namespace: Namespace, name: 'hook' } },
        namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': Namespace } },
        rules: [
          {
            apiGroups: ['', group],
            apiVersions: ['v1'],
            operations: ['CREATE'],
            resources: ['configmaps', 'widgets'],
            scope: 'Namespaced',
          },
        ],
      },
    ],
  });
  const objects = [webhook, widget(group, 'w'), workload('controller'), settings('c'), widgetCrd(group)];
  const resource = world.resource();
  const created = await resource.create({
    Namespace,
    Objects: asEntries(...objects, sample('v1', 'Namespace', Namespace)),
  });
  expect(created).toSucceed();
  const order = kindsIn(created, 'created');
  expect(order.slice(0, 2).sort()).toEqual(['CustomResourceDefinition', 'Namespace']);
  expect(order.indexOf('ConfigMap')).toBeLessThan(order.indexOf('Deployment'));
  expect(order.at(-1)).toBe('ValidatingWebhookConfiguration');

  // The test plays the controller, which must still be there to take its finalizer off.
  const address = [`${group}/v1`, 'Widget', Namespace, 'w'] as const;
  await world.kube.patch(...address, { metadata: { finalizers: [`${group}/clean-up`] } });
  const deletion = resource.delete();
  await eventually(async () => expect((await world.kube.get(...address))!.metadata.deletionTimestamp).toBeDefined());
  expect(await world.kube.get('apps/v1', 'Deployment', Namespace, 'controller')).toBeDefined();
  await world.kube.patch(...address, { metadata: { finalizers: null } });
  const deleted = await deletion;
  expect(deleted).toSucceed();
  expect(kindsIn(deleted, 'deleted').slice(0, 4)).toEqual([webhook.kind, 'Widget', 'Deployment', 'ConfigMap']);
  expect(await world.kube.get('v1', 'Namespace', undefined, Namespace)).toBeUndefined();
  expect(
    await world.kube.get('apiextensions.k8s.io/v1', 'CustomResourceDefinition', undefined, `widgets.${group}`),
  ).toBeUndefined();
});

test('a workload is written only once the Services of its list exist', async () => {
  const [proxy, Namespace] = [await world.faultProxy(), await world.namespace()];
  const writeOf = (plural) => proxy.requests.find(({ method, path }) => method === 'PATCH' && path.includes(plural));
  let serviceStatus;
  proxy.reset((request) => {
    if (request === writeOf('/deployments/')) serviceStatus = writeOf('/services/')?.status;
  });
  const Objects = asEntries(workload('web'), sample('v1', 'Service', 'web', { spec: { ports: [{ port: 80 }] } }));
  expect(await world.resource('Web', { function: proxy.function }).create({ Namespace, Objects })).toSucceed();
  expect(serviceStatus).toBe(201);
});

test('objects of one stage are written at once, on reused connections, one request each', async () => {
  const [proxy, Namespace] = [await world.faultProxy(), await world.namespace()];
  // No write is let through until eight are waiting.
  let [waiting, open] = [0, () => {}];
  const gate = new Promise<void>((resolve) => (open = resolve));
  proxy.reset(({ method, path }) => {
    if (method !== 'PATCH' || !path.includes('/configmaps/')) return undefined;
    if (++waiting === 8) open();
    return gate;
  });
  const Objects = asEntries(...Array.from({ length: 60 }, (_, n) => settings(`c${n}`)));
  expect(await world.resource('Many', { function: proxy.function }).create({ Namespace, Objects })).toSucceed();
  expect(proxy.requests.filter(({ path }) => path.includes('/configmaps'))).toHaveLength(61);
  expect(proxy.connections).toBeLessThan(20);
});

test('objects of any kind that leave the list are pruned, and the others are not touched', async () => {
  const Namespace = await world.namespace();
  const group = `${Namespace}.example.com`;
  const kept = [settings('kept'), widgetCrd(group, undefined, 'Cluster')];
  const dropped = [
    settings('dropped'),
    widget(group, 'w'),
    sample('rbac.authorization.k8s.io/v1', 'ClusterRole', Namespace),
  ];
  const read = (objects) =>
    Promise.all(objects.map((o) => world.kube.get(o.apiVersion, o.kind, Namespace, o.metadata.name)));
  const resource = world.resource();
  expect(await resource.create({ Namespace, Objects: asEntries(...dropped, ...kept) })).toSucceed();
  const before = await read(kept);
  expect(await read(dropped)).not.toContain(undefined);
  expect(await resource.update({ Namespace, Objects: asEntries(...kept) })).toSucceed();
  expect(await read(dropped)).toEqual([undefined, undefined, undefined]);
  expect(await read(kept)).toEqual(before);
});
