import { createServer } from 'node:https';
import { answering, json, listen, LOOPBACK } from '../../../scripts/local/network/loopback';
import { chartOf, helmResource } from '../../support/charts';
import { entry, job, pod, scene, service, withMetadata } from '../../support/entries';
import { eventually } from '../../support/eventually';
import { withQuota } from '../../support/quota';
import { asText, sample, settings, widget, widgetCrd, workload } from '../../support/samples';
import { LONG, longDescribe } from '../../support/tier';
import { useWorld } from '../../support/world';

const world = useWorld();
const ADMISSION = 'admissionregistration.k8s.io/v1';
const containerOf = (live) => live.spec.template.spec.containers[0];

const manifest = async (objects) => ({ Objects: asText(...objects) });
const chart = (more) => async (objects) => ({ Name: 'app', Chart: await chartOf(world, ...objects), ...more });
const WAYS = { 'a manifest': manifest, 'a chart': chart({}), 'a client-side chart': chart({ ServerSide: false }) };

describe.each(Object.keys(WAYS).slice(0, LONG ? undefined : 1))('an object of %s', (way) => {
  async function created(...objects) {
    const Namespace = await world.namespace();
    const resource = way === 'a manifest' ? world.resource() : helmResource(world);
    const properties = async (list) => ({ Namespace, ...(await WAYS[way](list)) });
    expect(await resource.create(await properties(objects))).toSucceed();
    const address = ({ apiVersion, kind, metadata }) => [apiVersion, kind, Namespace, metadata.name] as const;
    return {
      Namespace,
      resource,
      update: async (...list) => resource.update(await properties(list), { cleanup: false }),
      live: (object) => world.kube.get(...address(object)),
      patch: (object, patch) => world.kube.patch(...address(object), patch),
      async edit({ kind, metadata }, ...operations) {
        const args = ['patch', kind, metadata.name, '-n', Namespace, '--type=json', '--field-manager=kubectl-edit'];
        expect(await world.kubectl([...args, '-p', JSON.stringify(operations)])).toMatchObject({ code: 0 });
      },
    };
  }

  test.concurrent('keeps an injected caBundle through an update and its rollback', async () => {
    const [name, group] = [world.uniqueName(), `${world.uniqueName()}.test`];
    const clientConfig = (caBundle) => ({ url: `https://${LOOPBACK}:1`, caBundle });
    const hook = { name: 'idle.example.com', admissionReviewVersions: ['v1'], sideEffects: 'None' };
    const hooks = (timeoutSeconds, ca) => [{ ...hook, timeoutSeconds, clientConfig: clientConfig(ca) }];
    const objects = (seconds) => {
      const crd = withMetadata(widgetCrd(group), { annotations: { seconds: `${seconds}s` } });
      const webhook = { conversionReviewVersions: ['v1'], clientConfig: clientConfig('Cg==') };
      crd.spec.conversion = { strategy: 'Webhook', webhook };
      return [crd, sample(ADMISSION, 'ValidatingWebhookConfiguration', name, { webhooks: hooks(seconds, 'Cg==') })];
    };
    const [crd, configuration] = objects(5);
    const { resource, update, live, patch } = await created(crd, configuration);
    const caBundle = btoa(world.cloud.controlPlane.tls.ca);
    await patch(crd, { spec: { conversion: { webhook: { clientConfig: { caBundle } } } } });
    await patch(configuration, { webhooks: hooks(5, caBundle) });
    for (const [step, seconds] of [
      [() => update(...objects(7)), 7],
      [() => resource.rollback(), 5],
    ] as const) {
      expect(await step()).toSucceed();
      expect((await live(configuration)).webhooks).toMatchObject(hooks(seconds, caBundle));
      expect((await live(crd)).spec.conversion.webhook.clientConfig.caBundle).toBe(caBundle);
    }
    expect(await resource.delete()).toSucceed();
  });

  test.concurrent('is updated although a manager used a version that is gone', async () => {
    const group = `${world.uniqueName()}.test`;
    const crd = widgetCrd(group);
    const [v1] = crd.spec.versions;
    const withVersions = (...versions) => world.kube.apply({ ...crd, spec: { ...crd.spec, versions } });
    const served = () => world.kube.request('GET', `/apis/${group}/v1beta1/widgets`);
    await withVersions(v1, { ...v1, name: 'v1beta1', storage: false });
    await eventually(served);
    const { update, live, patch } = await created(widget(group, 'w', { size: 'small' }));
    await patch({ ...widget(group, 'w'), apiVersion: `${group}/v1beta1` }, { spec: { operators: 'yes' } });
    await withVersions(v1);
    await eventually(() => expect(served()).rejects.toThrow('404'));
    expect(await update(widget(group, 'w', { size: 'large' }))).toSucceed();
    expect((await live(widget(group, 'w'))).spec).toEqual({ size: 'large', operators: 'yes' });
  });

  test.concurrent('gets back a port that was changed by hand, in an update and in a rollback', async () => {
    const web = (app) => service('web', { ports: [{ name: 'http', port: 80 }], selector: { app } });
    const { resource, update, live, edit } = await created(web('a'));
    for (const [step, app] of [
      [() => update(web('b')), 'b'],
      [() => resource.rollback(), 'a'],
    ] as const) {
      await edit(web(''), { op: 'replace', path: '/spec/ports/0/port', value: 8080 });
      expect(await step()).toSucceed();
      expect((await live(web(''))).spec).toMatchObject(web(app).spec);
    }
  });

  test.concurrent('loses only the edits by hand that block its update', async () => {
    const env = [{ name: 'MODE', value: 'plain' }];
    const first = workload('app', { container: { env }, pod: { volumes: [{ name: 'old', emptyDir: {} }] } });
    const { update, live, edit } = await created(first);
    const at = '/spec/template/spec/containers/0';
    await edit(
      first,
      {
        op: 'replace',
        path: `${at}/env/0`,
        value: { name: 'MODE', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } },
      },
      { op: 'add', path: `${at}/env/-`, value: { name: 'DEBUG', value: 'on' } },
      { op: 'add', path: `${at}/volumeMounts`, value: [{ name: 'old', mountPath: '/old' }] },
    );
    expect(await update(workload('app', { container: { env, image: 'app:2' } }))).toSucceed();
    const container = containerOf(await live(first));
    expect([container.image, container.volumeMounts]).toEqual(['app:2', undefined]);
    expect(container.env).toEqual([...env, { name: 'DEBUG', value: 'on' }]);
  });

  test.concurrent("keeps others' fields through an update that is itself invalid", async () => {
    const web = (port) => service('web', { ports: [{ name: 'http', port }] });
    const { resource, update, live, edit } = await created(web(80));
    await edit(web(80), { op: 'add', path: '/spec/ports/-', value: { name: 'debug', port: 9000 } });
    expect(await update(web(99999))).toFailWith('99999', way === 'a manifest' ? 'in the template' : 'Check Values');
    expect(await resource.rollback()).toSucceed();
    expect((await live(web(80))).spec.ports.map(({ port }) => port)).toEqual([80, 9000]);
  });
});

describe('adoption', () => {
  const withEnv = (...names) => workload('app', { container: { env: names.map((name) => ({ name, value: 'x' })) } });
  const helmMarks = { annotations: { 'meta.helm.sh/release-name': 'gone', 'helm.sh/resource-policy': 'keep' } };

  test.concurrent.each([
    ['helm', true],
    ['helm', false],
    ['kubectl-create', true],
  ])('takes what %s has set (with managedFields: %s)', async (manager, isTracked) => {
    const { Namespace, create, live } = await scene(world);
    const old = withMetadata(withEnv('KEPT', 'OLD'), helmMarks);
    await world.kube.request('POST', `/apis/apps/v1/namespaces/${Namespace}/deployments?fieldManager=${manager}`, old);
    const metadata = { labels: { operator: 'yes' }, ...(!isTracked && { managedFields: [{}] }) };
    await world.kube.patch('apps/v1', 'Deployment', Namespace, 'app', { metadata });
    expect(await create([entry(withEnv('KEPT'))], { Adopt: true })).toSucceed();
    const adopted = await live(old);
    expect(containerOf(adopted).env).toEqual([{ name: 'KEPT', value: 'x' }]);
    expect(adopted.metadata).toMatchObject({
      labels: { operator: 'yes' },
      annotations: { 'helm.sh/resource-policy': 'keep' },
    });
  });

  test.concurrent.each([true, false])("leaves a controller's fields on a restored object (%s)", async (isTracked) => {
    const { Namespace, create, live } = await scene(world);
    const applied = settings('restored', { kept: 'x', old: 'x' });
    const theirs = { finalizers: ['example.com/guard'], annotations: { 'example.com/seen': 'yes' } };
    const annotations = {
      ...theirs.annotations,
      'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify(applied),
    };
    await world.kube.create(withMetadata(applied, { ...theirs, annotations, namespace: Namespace }));
    if (!isTracked)
      await world.kube.patch('v1', 'ConfigMap', Namespace, 'restored', { metadata: { managedFields: [{}] } });
    expect(await create([entry(settings('restored', { kept: 'x' }))], { Adopt: true })).toSucceed();
    const { data, metadata } = await live(applied);
    expect(data).toEqual({ kept: 'x' });
    expect(metadata).toMatchObject(theirs);
  });
});

describe('a token Secret', () => {
  const token = (name) =>
    sample(
      'v1',
      'Secret',
      `${name}-token`,
      { type: 'kubernetes.io/service-account-token' },
      { annotations: { 'kubernetes.io/service-account.name': name } },
    );

  test.concurrent('is written after its account, even one that is held back', async () => {
    const { create, live } = await scene(world);
    const names = [...'abcdefgh'];
    const accounts = names.map((name) =>
      entry(sample('v1', 'ServiceAccount', name), name === 'a' ? { dependsOn: 'web' } : {}),
    );
    expect(await create([...names.map((name) => entry(token(name))), ...accounts, entry(service('web'))])).toSucceed();
    for (const name of names) await eventually(async () => expect((await live(token(name))).data.token).toBeDefined());
  });

  longDescribe('without an account', () => {
    test.concurrent('is refused', async () => {
      const { create } = await scene(world);
      expect(await create([entry(token('absent'))])).toFailWith(/ServiceAccount \S+absent does not exist/);
    });
  });
});

test.concurrent('only the hooks of an installation are applied from a manifest', async () => {
  const { create, live } = await scene(world);
  const hook = (name, key, value) => withMetadata(job(name, 'app:1'), { annotations: { [key]: value } });
  const hooks = [
    hook('setup', 'helm.sh/hook', 'pre-install,pre-upgrade'),
    hook('cleanup', 'helm.sh/hook', 'pre-delete'),
    hook('check', 'helm.sh/hook', 'test'),
    hook('argo', 'argocd.argoproj.io/hook', 'PostDelete'),
  ];
  const outcome = await create(asText(...hooks));
  expect(outcome).toSucceed();
  expect(outcome.reason).toMatch(/left out: Job cleanup \(pre-delete\)/);
  expect((await Promise.all(hooks.map(live))).map(Boolean)).toEqual([true, false, false, false]);
});

describe('recreate', () => {
  async function recreating(first, prepare?) {
    const { Namespace, resource, create, update, live } = await scene(world);
    await prepare?.(Namespace);
    const entries = (object) => [entry(object, { recreate: true })];
    expect(await create(entries(first))).toSucceed();
    const { uid } = (await live(first)).metadata;
    return {
      resource,
      live: () => live(first),
      change: (object) => update(entries(object), {}, { cleanup: false }),
      isSame: async () => (await live(first)).metadata.uid === uid,
    };
  }

  const quota = (hard) => (namespace) => withQuota(world, namespace, hard);

  test.concurrent("is not stopped by the Service's own nodePort, and still finds other faults", async () => {
    const balancer = (name, port = 80) =>
      service('web', {
        type: 'LoadBalancer',
        loadBalancerClass: `example.test/${name}`,
        ports: [{ port, nodePort: 30071 }],
      });
    const { resource, change, live, isSame } = await recreating(balancer('a'));
    expect(await change(balancer('b', 99999))).toFailWith('99999');
    expect([(await resource.rollback()).status, await isSame()]).toEqual(['SUCCESS', true]);
    expect(await change(balancer('b'))).toSucceed();
    expect((await live()).spec).toMatchObject(balancer('b').spec);
  });

  test.concurrent("is not stopped by the Job's own quota", async () => {
    const { change, live } = await recreating(job('once', 'app:1'), quota({ 'count/jobs.batch': '1' }));
    expect(await change(job('once', 'app:2'))).toSucceed();
    expect(containerOf(await live()).image).toBe('app:2');
  });

  test.concurrent('deletes nothing if the new object would exceed the quota by itself', async () => {
    const sized = (cpu) =>
      pod('one', '', { containers: [{ name: 'main', image: 'app:1', resources: { requests: { cpu } } }] });
    const { change, isSame } = await recreating(sized('600m'), quota({ 'requests.cpu': '1' }));
    expect(await change(sized('1500m'))).toFailWith('exceeded quota');
    expect(await isSame()).toBe(true);
  });

  test.concurrent('gives a Service its address back in a rollback', async () => {
    const { resource, change, live } = await recreating(service('web'));
    expect(await change(service('web', { clusterIP: 'None' }))).toSucceed();
    expect(await resource.rollback()).toSucceed();
    expect((await live()).spec.clusterIP).toMatch(/^\d/);
  });

  test.concurrent.each([
    [403, 'data.id is immutable', false],
    [400, 'data.id is immutable', false],
    [403, 'rule immutable-ids: needs an approval', true],
  ])('after a webhook says %s %s', async (code, message, isKept) => {
    const { tls } = world.cloud.controlPlane;
    const serve = answering((_, body) => {
      const { apiVersion, kind, request } = JSON.parse(body.toString());
      const allowed = request.object.data.id === request.oldObject.data.id;
      return json({ apiVersion, kind, response: { uid: request.uid, allowed, status: { code, message } } });
    });
    const { port } = world.own(await listen(createServer({ cert: tls.cert, key: tls.key }, serve)));
    const { change, isSame } = await recreating(settings('one', { id: 'a' }), async (namespace) => {
      const webhook = {
        name: 'immutable.example.com',
        admissionReviewVersions: ['v1'],
        sideEffects: 'None',
        clientConfig: { url: `https://${LOOPBACK}:${port}`, caBundle: btoa(tls.ca) },
        namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } },
        rules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['UPDATE'], resources: ['configmaps'] }],
      };
      await world.kube.create(settings('probe', { id: 'a' }, { namespace }));
      await world.kube.create(sample(ADMISSION, 'ValidatingWebhookConfiguration', namespace, { webhooks: [webhook] }));
      const probe = () => world.kube.patch('v1', 'ConfigMap', namespace, 'probe', { data: { id: world.uniqueName() } });
      await eventually(() => expect(probe()).rejects.toThrow(message));
    });
    expect([(await change(settings('one', { id: 'b' }))).status, await isSame()]).toEqual([
      isKept ? 'FAILED' : 'SUCCESS',
      isKept,
    ]);
  });
});
