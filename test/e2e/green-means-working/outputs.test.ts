import { useWorld } from '../../support/world';
import {
  configMap,
  entry,
  HOSTNAME,
  inFlight,
  job,
  loadBalancer,
  object,
  scene,
  service,
  standIn,
  workload,
} from '../../support/entries';

const world = useWorld();
const named = (ApiVersion, Kind, Name, JsonPath) => ({ Object: { ApiVersion, Kind, Name }, JsonPath });

test.concurrent('an output is awaited without Wait, and read again on every update', async () => {
  const { create, update, setStatus } = await scene(world);
  const front = standIn(loadBalancer('front'), 'never-ready');
  const assign = (hostname) => setStatus(front, { loadBalancer: { ingress: [{ hostname }] } });
  const Outputs = { Host: { Object: 'front', JsonPath: HOSTNAME } };
  const creation = inFlight((send) => create([entry(front)], { Outputs }, send));
  await creation.logged('for output Host');
  await assign('one.invalid');
  expect((await creation.outcome).data).toEqual({ Host: 'one.invalid' });
  await assign('two.invalid');
  expect((await update([entry(front)], { Outputs, Adopt: true })).data).toEqual({ Host: 'two.invalid' });
});

test.concurrent('outputs feed other objects in order, within one entry too', async () => {
  const { create, live, Namespace } = await scene(world);
  const url = configMap('url', { url: 'https://{{output:Host}}/' });
  const copy = configMap('copy', { both: '{{output:Url}} {{output:Port}}', port: '{{output:Port}}' });
  const manifest = [url, standIn(loadBalancer('front'), 'delay', '500')].map((one) => JSON.stringify(one)).join('\n');
  const Outputs = {
    Host: named('v1', 'Service', 'front', HOSTNAME),
    Port: named('v1', 'Service', 'front', '{.spec.ports[0].port}'),
    Url: named('v1', 'ConfigMap', 'url', '{.data.url}'),
  };
  expect(await create([entry(copy), { name: 'manifest', content: manifest }], { Outputs })).toSucceed();
  expect((await live(copy)).data).toEqual({ both: `https://front.${Namespace}.elb.invalid/ 80`, port: '80' });
});

test.concurrent('the status of an awaited object is passed on only once that object is ready', async () => {
  const { create, live } = await scene(world);
  const db = workload('StatefulSet', 'db', 'stand-in/delay:700', { replicas: 3 });
  const report = configMap('report', { ready: '{{output:Ready}}' });
  const Outputs = { Ready: { Object: 'db', JsonPath: '{.status.readyReplicas}' } };
  expect((await create([entry(db), entry(report)], { Wait: true, Outputs })).data).toEqual({ Ready: '3' });
  expect((await live(report)).data).toEqual({ ready: '3' });
});

test.concurrent('a Job that vanishes still gives its outputs, or fails at once for one that it never had', async () => {
  const { create, update } = await scene(world);
  const entries = [
    entry(job('brief', 'app:1', { ttlSecondsAfterFinished: 0 })),
    entry(standIn(loadBalancer('slow'), 'delay', '3000'), { waitFor: true }),
  ];
  const reading = (JsonPath) => ({ Outputs: { It: { Object: 'brief', JsonPath } } });
  expect((await create(entries, reading('.status.completionTime'))).data.It).toMatch(/^\d{4}-/);
  expect(await update(entries, reading('.status.failed'))).toFailWith('Output It: Job ', 'is gone');
});

test.concurrent('a path gives what kubectl prints', async () => {
  const { create, Namespace } = await scene(world);
  const ports = [
    { name: 'http', port: 80 },
    { name: 'https', port: 443 },
  ];
  const web = service('web', { ports, selector: { 'app.kubernetes.io/name': 'web', tier: 'a' } });
  const paths = [
    '{.spec.ports[?(@.name=="https")].port}',
    '{.spec.ports[*].name}',
    '{.spec.ports[-1:].port}',
    '{.spec.ports[?(@.port>100)].name}',
    '{.spec.selector.app\\.kubernetes\\.io/name}',
    '{.spec.selector}',
    'http://{.spec.clusterIP}:{.spec.ports[0].port}',
    '{.spec..targetPort}',
  ];
  const Outputs = Object.fromEntries(paths.map((JsonPath, n) => [`P${n}`, { Object: 'web', JsonPath }]));
  const { data } = await create([entry(web)], { Outputs });
  const printed = await world.kubectl(['get', 'service/web', '-n', Namespace, '-o', `jsonpath=${paths.join('|')}`]);
  expect(Object.values(data)).toEqual(printed.stdout.split('|'));
});

test.concurrent('an output may read an object outside the list, and waits for it', async () => {
  const { create, put, Namespace } = await scene(world);
  const Outputs = {
    Late: named('v1', 'ConfigMap', 'late', '.data.word'),
    Phase: named('v1', 'Namespace', Namespace, '.status.phase'),
  };
  const creation = inFlight((send) => create([], { Outputs }, send));
  await creation.logged('for output Late');
  await put(configMap('late', { word: 'here' }));
  expect((await creation.outcome).data).toEqual({ Late: 'here', Phase: 'Active' });
});

test.concurrent('a timeout names the output and its path', async () => {
  const { create } = await scene(world);
  const Outputs = { Host: { Object: 'plain', JsonPath: HOSTNAME } };
  const outcome = await create([entry(service('plain'))], { Outputs, ServiceTimeout: 12 });
  expect(outcome).toFailWith(`/plain: has no value at ${HOSTNAME}, for output Host`);
});

test.concurrent('mistakes are refused before anything is written', async () => {
  const { create, live } = await scene(world);
  const secret = object('v1', 'Secret', 'secret', { stringData: { key: 'hidden' } });
  const reading = (Object, JsonPath) =>
    create([entry(secret), entry(configMap('plain'))], { Outputs: { It: { Object, JsonPath } } });
  for (const path of ['{.data.key}', '{..key}', '{.}', '{.metadata.name}{.data}', "{['data']}", '{.*}']) {
    expect(await reading('secret', path)).toFailWith("Output It: a Secret's data cannot be an output");
  }
  expect(await reading('plain', '{.data[?(process.exit(1))]}')).toFailWith('Output It: The path', 'is not valid');
  expect(await reading('plane', '.data')).toFailWith('reads plane', 'Did you mean plain?');
  expect(await create([entry(configMap('plain', { a: '{{output:Nope}}' }))])).toFailWith('not declared in Outputs');
  expect([await live(secret), await live(configMap('plain'))]).toEqual([undefined, undefined]);
});

test.concurrent("a Secret's metadata is an output, less kubectl's copy of its data", async () => {
  const { create, Namespace } = await scene(world);
  const metadata = { name: 'theirs', annotations: { team: 'a' } };
  const secret = { ...object('v1', 'Secret', 'theirs', { stringData: { key: 'hidden' } }), metadata };
  await world.kubectl(['apply', '-n', Namespace, '-f', '-'], JSON.stringify(secret));
  const { data } = await create([], { Outputs: { It: named('v1', 'Secret', 'theirs', '.metadata.annotations') } });
  expect(data).toEqual({ It: '{"team":"a"}' });
});

test.concurrent('outputs too large for CloudFormation fail by name, and the rollback still cleans up', async () => {
  const { create, resource, live } = await scene(world);
  const big = configMap('big', { text: 'x'.repeat(5000) });
  const outcome = await create([entry(big)], { Outputs: { Big: { Object: 'big', JsonPath: '.data.text' } } });
  expect(outcome).toFailWith('Output Big: ', 'more than CloudFormation accepts');
  expect(await resource.delete()).toSucceed();
  expect(await live(big)).toBeUndefined();
});
