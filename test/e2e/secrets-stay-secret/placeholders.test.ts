import { runsOf, tracesIn } from '../../support/traces';
import { useWorld } from '../../support/world';
import { configMap, entry, object, scene, service, withMetadata, workload } from '../../support/entries';

const STATE_NAMESPACE = `claims-of-secrets-${process.pid}`;
const world = useWorld({ function: { env: { STATE_NAMESPACE } } });
const secret = (stringData) => object('v1', 'Secret', 'login', { stringData });
const decoded = ({ data }) =>
  Object.fromEntries(Object.entries<string>(data).map(([k, v]) => [k, Buffer.from(v, 'base64').toString()]));

function store(value) {
  const name = world.uniqueName('secret');
  world.cloud.secrets.put(name, value);
  return { name, Secrets: { Password: { SecretId: name } } };
}

const tracesOf = (...outcomes) => tracesIn(world, STATE_NAMESPACE, outcomes);

function expectNoTrace(traces, canary) {
  expect(traces).toContain('{{secret:Password}}');
  expect(traces).not.toContain(canary);
  // Wherever it stands in encoded text, one of these three is part of that text.
  for (const skip of [0, 1, 2]) expect(traces).not.toContain(btoa(canary.slice(skip, skip + 12)));
}

test.concurrent('awkward values arrive exactly, from either store, in a mapping and in text', async () => {
  const { create, live } = await scene(world);
  const { secrets, parameters } = world.cloud;
  const values = {
    whole: ` "double" 'single' \\n $& \${x}\r\nkey: value\n---\n{{secret:number}} {{output:X}} é😀\u2028\n`,
    number: '007',
    key: 'a"b\n{{',
    parameter: 'true',
  };
  const Secrets = {
    whole: { SecretId: secrets.put('whole', values.whole) },
    number: { SecretId: secrets.put('number', Buffer.from(values.number), 'eu-west-1') },
    key: { SecretId: secrets.put('json', JSON.stringify({ password: values.key })), JsonKey: 'password' },
    parameter: { Parameter: parameters.put('/app/flag', values.parameter) },
  };
  const placeholders = Object.fromEntries(Object.keys(values).map((name) => [name, `{{secret:${name}}}`]));
  const foreign = '{{ .Values.x }} ${HOME} {{ secret:other }} {{ secret "whole" }} ${{ secrets.whole }}';
  const text = `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: text}\ndata:\n  a: '<{{secret:whole}}>'\n  b: '${foreign}'`;
  expect(await create([entry(secret(placeholders)), { name: 'text', content: text }], { Secrets })).toSucceed();
  expect(decoded(await live(secret({})))).toEqual(values);
  expect((await live(configMap('text'))).data).toEqual({ a: `<${values.whole}>`, b: foreign });
});

test.concurrent('filters escape a password for JSON, a URL and base64, and a near miss is refused', async () => {
  const { create, live } = await scene(world);
  const password = 'pa"ss/w@rd\\';
  const { Secrets } = store(password);
  const pull = object('v1', 'Secret', 'pull', {
    type: 'kubernetes.io/dockerconfigjson',
    data: { raw: '{{secret:Password|base64}}' },
    stringData: {
      '.dockerconfigjson': '{"auths":{"registry.example":{"password":"{{secret:Password|json}}"}}}',
      url: 'postgres://{{parameter:User|url}}:{{secret:Password|url}}@db/app',
    },
  });
  expect(await create([entry(secret({ a: '{{ secret:Password }}' }))], { Secrets })).toFailWith(
    'stringData.a has a malformed placeholder of secret Password',
  );
  expect(await create([entry(pull)], { Secrets, Parameters: { User: 'a b' } })).toSucceed();
  const data = decoded(await live(pull));
  expect(JSON.parse(data['.dockerconfigjson']).auths['registry.example']).toEqual({ password });
  expect(data).toMatchObject({ raw: password, url: 'postgres://a%20b:pa%22ss%2Fw%40rd%5C@db/app' });
});

test.concurrent('a secret is read at each update, leaves no trace, and is not needed for a delete', async () => {
  const { create, update, resource, live } = await scene(world);
  const [first, second] = [world.uniqueName('canary'), world.uniqueName('rotated')];
  const { name, Secrets } = store(first);
  const entries = [entry(secret({ password: '{{secret:Password}}' }))];
  const created = await create(entries, { Secrets });
  expectNoTrace(await tracesOf(created), first);
  world.cloud.secrets.put(name, second);
  const updated = await update(entries, { Secrets, Wait: true });
  expect(decoded(await live(secret({})))).toEqual({ password: second });
  expectNoTrace(await tracesOf(updated), second);
  world.cloud.secrets.delete(name);
  expect(await resource.delete()).toSucceed();
  expect(await live(secret({}))).toBeUndefined();
});

describe('a secret is hidden when it comes back', () => {
  const it = '{{secret:Password}}';
  const pulling = workload('Deployment', 'pull', `stand-in/pull-failure:${it}`, { progressDeadlineSeconds: 2 });
  test.concurrent.each([
    ['in a validation error', entry(withMetadata(configMap('label'), { labels: { a: it } }))],
    ['in an unsupported value', entry(service('web', { type: it }))],
    ["in a pod's status and events", entry(pulling, { waitFor: true })],
  ])('%s', async (_, given) => {
    const { create } = await scene(world);
    const canary = world.uniqueName('canary');
    const outcome = await create([given], { Secrets: store(`${canary}"<\\é`).Secrets });
    expect(outcome).toFailWith('[redacted]');
    expectNoTrace(await tracesOf(outcome), canary);
  });

  test.concurrent('in base64, from an admission webhook that quotes the object', async () => {
    const proxy = await world.faultProxy({ env: { STATE_NAMESPACE } });
    const { create } = await scene(world, { function: proxy.function });
    const canary = world.uniqueName('canary');
    proxy.hook = ({ method, path, body }) =>
      method === 'PATCH' && path.includes('/secrets/login')
        ? {
            status: 400,
            headers: { 'content-type': 'application/json' },
            body: JSON.stringify({ message: `admission webhook "x" denied the request: ${body}` }),
          }
        : undefined;
    const login = secret({ a: it, b: `x${it}`, c: `xy${it}z` });
    const outcome = await create([entry(login)], { Secrets: store(canary).Secrets });
    expect(outcome).toFailWith('denied the request', '[redacted]');
    expectNoTrace(await tracesOf(outcome), canary);
  });

  test.concurrent.each([
    ['from a proxy, where a long answer would be cut', (token) => `${'x'.repeat(180)} ${token}`],
    ['from a proxy, at every place where the reply is cut', (token) => `${token} `.repeat(2000)],
  ])('%s', async (_, answer) => {
    const proxy = await world.faultProxy({ env: { STATE_NAMESPACE } });
    const { create } = await scene(world, { function: proxy.function });
    const token = 'Zq7xK2vPw9LmT4sRb8NcY3hJ';
    proxy.hook = ({ method, path }) =>
      method === 'PATCH' && path.includes('/configmaps/') ? { status: 400, body: answer(token) } : undefined;
    const outcome = await create([entry(configMap('page', { a: it }))], { Secrets: store(token).Secrets });
    expect(outcome).toFailWith('[redacted]. Correct the object');
    expect(runsOf(token.slice(0, 7), await tracesOf(outcome))).toEqual([]);
  });

  test.concurrent('in an output, which is refused', async () => {
    const { create } = await scene(world);
    const canary = world.uniqueName('canary');
    const Outputs = { Url: { Object: 'url', JsonPath: '.data.url' } };
    const outcome = await create([entry(configMap('url', { url: `db://u:${it}@h` }))], {
      Secrets: store(canary).Secrets,
      Outputs,
    });
    expect(outcome).toFailWith('Output Url: its value contains one of Secrets');
    expectNoTrace(await tracesOf(outcome), canary);
  });
});

test.concurrent('a secret that cannot be had fails by name, before anything is written', async () => {
  const { create, live } = await scene(world);
  const attempt = (password, Secrets?) => create([entry(configMap('first')), entry(secret({ password }))], { Secrets });
  expect(await attempt('{{resolve:secretsmanager:db:SecretString:password}}')).toFailWith(
    'stringData.password holds a {{resolve:secretsmanager:...}} reference',
    'write {{secret:Password}} in its place',
  );
  expect(await attempt('{{secret:Pasword}}', store('x').Secrets)).toFailWith('Did you mean Password?');
  expect(await attempt('{{secret:A}}', { A: { SecretId: 'nope' } })).toFailWith(
    'Secrets.A: Secret nope does not exist',
  );
  expect(await attempt('{{secret:A}}', { A: { Parameter: '/nope' } })).toFailWith('Parameter /nope does not exist');
  expect(await live(configMap('first'))).toBeUndefined();
});

describe('Parameters', () => {
  test.concurrent('fill in names and values as text, once', async () => {
    const { create, live } = await scene(world);
    const Parameters = { Name: 'filled', Text: '"\n$& {{parameter:Name}} {{ .Values.x }}', Count: 2 };
    const content =
      'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: "{{parameter:Name}}"}\ndata: {a: "{{parameter:Text}}"}';
    const web = workload('Deployment', 'web', 'app:1', { replicas: '{{parameter:Count}}' });
    expect(await create([{ name: 'text', content }, entry(web)], { Parameters })).toSucceed();
    expect((await live(configMap('filled'))).data).toEqual({ a: Parameters.Text });
    expect((await live(web)).spec.replicas).toBe(2);
  });

  test.concurrent('cannot reach a secret or an output', async () => {
    const { create, live } = await scene(world);
    const { Secrets } = store('hidden');
    const page = configMap('page', { title: '{{parameter:Title}}' });
    for (const Title of ['{{secret:Password}}', 'a {{output:Host}}']) {
      expect(await create([entry(page)], { Secrets, Parameters: { Title } })).toFailWith(
        'Entry page: parameter Title would put a {{secret:...}} or {{output:...}} placeholder into data.title',
      );
    }
    expect(await live(page)).toBeUndefined();
  });
});
