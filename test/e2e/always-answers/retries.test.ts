import { createServer } from 'node:https';
import { randomFaults } from '../../../scripts/local/network/fault-proxy';
import { answering, json, listen, LOOPBACK } from '../../../scripts/local/network/loopback';
import { eventually } from '../../support/eventually';
import { asEntries, asText, sample, settings, widget, widgetCrd, workload } from '../../support/samples';
import { useWorld } from '../../support/world';

const world = useWorld();
let proxy: Awaited<ReturnType<typeof world.faultProxy>>;
let Namespace: string;

beforeAll(async () => void (proxy = await world.faultProxy()));
beforeEach(async () => {
  proxy.reset();
  Namespace = await world.namespace();
});

const resource = () => world.resource(undefined, { function: proxy.function });
const create = (...contents: (object | string)[]) => resource().create({ Namespace, Objects: asEntries(...contents) });
const isWrite = ({ method, path }) => method === 'PATCH' && !path.includes('/cfn-kubernetes/');

/** Has the API server ask a webhook about this test's ConfigMaps, and waits until it does. */
async function intercept(answer: () => { allowed: boolean; status?: object } | undefined) {
  const { tls } = world.cloud.controlPlane;
  let asked = false;
  const serve = answering((_, body) => {
    const { apiVersion, kind, request } = JSON.parse(body.toString());
    const response = answer();
    asked = true;
    return response ? json({ apiVersion, kind, response: { uid: request.uid, ...response } }) : { status: 503 };
  });
  const { port } = world.own(await listen(createServer({ cert: tls.cert, key: tls.key }, serve)));
  const webhook = {
    name: 'policy.example.com',
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    clientConfig: { url: `https://${LOOPBACK}:${port}`, caBundle: btoa(tls.ca) },
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': Namespace } },
    objectSelector: { matchLabels: { checked: 'yes' } },
    rules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['configmaps'] }],
  };
  await world.kube.create(
    sample('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration', Namespace, { webhooks: [webhook] }),
  );
  const checked = settings('checked', {}, { labels: { checked: 'yes' } });
  await eventually(async () => {
    await world.kube.request('POST', `/api/v1/namespaces/${Namespace}/configmaps?dryRun=All`, checked).catch(() => {});
    expect(asked).toBe(true);
  });
  return checked;
}

describe('is retried', () => {
  test.each([429, 500, 503, 504, 'reset', 'lose-response'] as const)('a write that meets %s', async (fault) => {
    proxy.reset((request) => (isWrite(request) && proxy.requests.filter(isWrite).length === 1 ? fault : undefined));
    const settingsResource = resource();
    expect(await settingsResource.create({ Namespace, Objects: asEntries(settings('a')) })).toSucceed();
    expect(proxy.requests.filter(isWrite).length).toBeGreaterThan(1);
    expect(await world.kube.get('v1', 'ConfigMap', Namespace, 'a')).toMatchObject(settings('a'));
    expect(await settingsResource.delete()).toSucceed();
    expect(await world.kube.get('v1', 'ConfigMap', Namespace, 'a')).toBeUndefined();
  });

  test('any request of a life cycle in which a fifth of them fail', async () => {
    proxy.reset(randomFaults(1, 0.2, [500, 503, 'reset', 'lose-response']));
    const names = async () => (await world.kube.list('v1', 'ConfigMap', Namespace, 'mine')).map((o) => o.metadata.name);
    const properties = (...list: string[]) => ({
      Namespace,
      Objects: asEntries(...list.map((name) => settings(name, {}, { labels: { mine: 'yes' } }))),
    });
    const shaky = resource();
    expect(await shaky.create(properties('a', 'b', 'c'))).toSucceed();
    expect(await shaky.update(properties('b', 'c', 'd'))).toSucceed();
    expect(await names()).toEqual(['b', 'c', 'd']);
    expect(await shaky.delete()).toSucceed();
    expect(await names()).toEqual([]);
  });

  test('a create whose condition the API refuses, without that condition', async () => {
    const refusal = json({ message: 'resourceVersion should not be set on objects to be created' }, 500);
    proxy.reset((request) => (isWrite(request) && request.body.includes('resourceVersion') ? refusal : undefined));
    expect(await create(settings('a'))).toSucceed();
    expect(proxy.requests.filter(isWrite).map(({ status }) => status)).toEqual([undefined, 201]);
  });

  test('a webhook that is not serving yet', async () => {
    const checked = await intercept(() => (proxy.requests.filter(isWrite).length > 3 ? { allowed: true } : undefined));
    expect(await create(checked)).toSucceed();
    expect(proxy.requests.filter(isWrite).map(({ status }) => status)).toEqual([500, 500, 500, 201]);
  });

  test('a kind that is not served yet', async () => {
    const group = `${Namespace}.example.com`;
    const creation = create(widget(group, 'w', { size: 1 }));
    await eventually(() => expect(proxy.requests.some((r) => r.path.includes(group) && r.status === 404)).toBe(true));
    await world.kube.create(widgetCrd(group));
    expect(await creation).toSucceed();
    expect(await world.kube.get(`${group}/v1`, 'Widget', Namespace, 'w')).toMatchObject({ spec: { size: 1 } });
  });
});

describe('fails at once', () => {
  test.each([
    [
      'a misspelt field',
      workload('a', { container: { imagePullPolicyy: 'Never' } }),
      /^Deployment \S+\/a: .*imagePullPolicyy.*spelling/,
    ],
    [
      'a wrong type in a mapping',
      workload('a', { spec: { replicas: 'two' } }),
      /^Deployment \S+\/a: \.spec\.replicas: expected numeric/,
    ],
    [
      'a wrong type in text',
      JSON.stringify(settings('a', { port: 80 })),
      /^ConfigMap \S+\/a: \.data\.port: expected string.*type/,
    ],
    [
      'a misspelt field with a number',
      workload('a', { spec: { replica: 2 } }),
      /^Deployment \S+\/a: \.spec\.replica: /,
    ],
    ['a list for a mapping', settings('a', ['x']), /^ConfigMap \S+\/a: \.data: expected map/],
    [
      'a wrong quantity',
      workload('a', { container: { resources: { limits: { memory: '1 GB' } } } }),
      /^Deployment \S+\/a: .*quantities must match/,
    ],
    [
      'data that is not base64',
      sample('v1', 'Secret', 'a', { data: { key: 'not base64!' } }),
      /^Secret \S+\/a: .*base64/,
    ],
    [
      'a list item without its key',
      workload('a', { container: { ports: [{ name: 'http' }] } }),
      /^Deployment \S+\/a: .*containerPort/,
    ],
    [
      'an invalid value',
      sample('v1', 'Service', 'a', { spec: { ports: [{ port: 70000 }] } }),
      /^Service \S+\/a: spec\.ports\[0\]\.port.*Correct the/,
    ],
    ['a missing namespace', settings('a', {}, { namespace: 'absent' }), /^ConfigMap absent\/a: .*CreateNamespace/],
    ['a misspelt kind', sample('apps/v1', 'Deploymnet', 'a'), /^Deploymnet a: .*Did you mean Deployment\?/],
    ['a kind of another group', sample('apps/v1', 'Service', 'a'), /^Service a: .*Use apiVersion v1\./],
    ['a removed API version', sample('batch/v1beta1', 'CronJob', 'a'), /^CronJob a: .*Use apiVersion batch\/v1\./],
    [
      'a kind that cannot be stored',
      sample('authentication.k8s.io/v1', 'TokenReview', 'a'),
      /^TokenReview a: .*cannot be applied/,
    ],
  ])('%s', async (_, content, reason) => {
    const outcome = await create(content);
    expect(proxy.requests.filter(isWrite).length).toBeLessThanOrEqual(1);
    expect(outcome).toFailWith(reason);
    expect(outcome.reason.length).toBeLessThan(400);
  });

  test.each([undefined, 409, 429, 500])('a denial by a webhook, with code %s', async (code) => {
    const checked = await intercept(() => ({ allowed: false, status: { code, message: 'needs an owner' } }));
    expect(await create(checked)).toFailWith(/^ConfigMap \S+\/checked: .*needs an owner.*policy/);
    expect(proxy.requests.filter(isWrite)).toHaveLength(1);
  });

  test('the same object twice, before anything is written', async () => {
    const twice = await create(
      settings('b'),
      settings('a'),
      JSON.stringify(settings('a', {}, { namespace: Namespace })),
    );
    expect(twice).toFailWith(/^ConfigMap \S+\/a: is listed twice, in entries entry1 and entry2/);
    expect(proxy.requests.filter(isWrite)).toEqual([]);
  });

  test.each([
    [{ Objects: [], Namespce: 'a' }, 'Namespce is not a known property. Did you mean Namespace?'],
    [{ Objects: [{ name: 'a', contents: '' }] }, 'Objects[0].contents is not a known property. Did you mean content?'],
    [{ Objects: asEntries('kind: [') }, 'Entry entry0: Cannot read the YAML at line'],
    [{ Objects: asText({ kind: 'ConfigMap' }) }, 'Entry entry0: The content has no apiVersion'],
  ])('%j, without asking the cluster', async (properties, reason) => {
    expect(await resource().create(properties)).toFailWith(reason);
    expect(proxy.requests).toEqual([]);
  });
});
