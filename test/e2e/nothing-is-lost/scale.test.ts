import { randomBytes } from 'node:crypto';
import pMap from 'p-map';
import { claimsOf } from '../../support/claims';
import { configMap, scene } from '../../support/scene';
import { useWorld } from '../../support/world';

const world = useWorld();

/** The cost of a Create, a replacing Update, its cleanup and a Delete. A slow run renews its lease more often. */
async function costOfOneResource(proxy, here, options, costOf = (requests) => requests.length) {
  const holding = (...names) => ({ ...here.holding(...names.map((name) => configMap(name))), ...options });
  const app = here.resource('Measured', { function: proxy.function });
  const counts = [];
  const steps = [() => app.create(holding('a', 'b')), () => app.update(holding('a', 'c')), () => app.delete()];
  for (const step of steps) {
    proxy.reset();
    expect(await step()).toSucceed();
    counts.push(costOf(proxy.requests.filter(({ path }) => !/\/events|\/namespaces$/.test(path))));
  }
  return counts;
}

/** Copies the one claim under further logical ids, which is much quicker than a Create for each. */
async function multiplyClaim(namespace, copies) {
  const [{ metadata, ...secret }] = await world.kube.list('v1', 'Secret', namespace);
  const head = JSON.parse(metadata.annotations['cfn-kubernetes/head']);
  async function copy(n) {
    const key = randomBytes(10).toString('hex');
    const annotations = { 'cfn-kubernetes/head': JSON.stringify({ ...head, key, logicalId: `Other${n}` }) };
    const labels = { ...metadata.labels, 'cfn-kubernetes/claim': key, 'cfn-kubernetes/owner': key };
    await world.kube.create({ ...secret, metadata: { name: `claim-${key}`, namespace, labels, annotations } });
  }
  await pMap(Array(copies).keys(), copy, { concurrency: 8 });
}

test('in a stack of 500 resources an event costs no more requests, and reads no claim that cannot matter', async () => {
  const env = { STATE_NAMESPACE: await world.namespace('claims') };
  const proxy = await world.faultProxy({ env });
  const here = await scene(world, { function: world.function({ env }), namespace: world.uniqueName() });
  // They all share a namespace that the stack created, which must not make each read the others' claims.
  const shared = { CreateNamespace: true };
  const elsewhere = { Namespace: await world.namespace() };

  const alone = await costOfOneResource(proxy, here, elsewhere);
  await here.created('Other', { ...here.holding(configMap('other')), ...shared });
  const besideOne = await costOfOneResource(proxy, here, shared);
  const bytes = (requests) => requests.reduce((sum, { responseBytes }) => sum + responseBytes, 0);
  const bytesBefore = await costOfOneResource(proxy, here, elsewhere, bytes);
  await multiplyClaim(env.STATE_NAMESPACE, 498);

  expect(await claimsOf(world, world.stackId(here.stack), env.STATE_NAMESPACE)).toHaveLength(499);
  expect(await costOfOneResource(proxy, here, elsewhere)).toEqual(alone);
  const bytesNow = await costOfOneResource(proxy, here, elsewhere, bytes);
  expect(Math.max(...bytesNow.map((now, n) => now / bytesBefore[n]))).toBeLessThan(1.1);
  expect(await costOfOneResource(proxy, here, shared)).toEqual(besideOne);
});

test('a claim too large for one Secret is split, read back and removed', async () => {
  const server = await world.fileServer();
  const STATE_NAMESPACE = await world.namespace('claims');
  const { created, holding, contents } = await scene(world, {
    function: world.function({ env: { ...server.env, STATE_NAMESPACE } }),
  });
  const secrets = () => world.kube.list('v1', 'Secret', STATE_NAMESPACE);
  function large(path) {
    const objects = ['a', 'b', 'c'].map((name) => configMap(name, { noise: randomBytes(400_000).toString('base64') }));
    const text = objects.map(({ content }) => JSON.stringify(content)).join('\n---\n');
    return { name: 'large', source: server.put(path, text) };
  }

  const app = await created('App', holding(large('/old')));
  const before = await contents();
  expect(await secrets()).toHaveLength(2);
  expect(await app.update(holding(large('/new'), configMap('added')), { cleanup: false })).toSucceed();
  expect(await app.rollback()).toSucceed();
  expect(await contents()).toEqual(before);
  expect(await app.delete()).toSucceed();
  expect([await contents(), await secrets()]).toEqual([{}, []]);
});

const levels = Array.from({ length: 12 }, (_, n) => `a${n + 1}: &a${n + 1} [${Array(9).fill(`*a${n}`)}]`);
const nested = (depth) => '['.repeat(depth) + ']'.repeat(depth);

test.each([
  [
    'an alias bomb',
    ['a0: &a0 [x]', ...levels].join('\n'),
    "With its aliases expanded, the resource's content is larger than the limit of 64 MiB",
  ],
  ['extreme nesting in YAML', `a: ${nested(100_000)}`, 'nesting is deeper than the limit of 128'],
  ['extreme nesting in JSON', `{"a": ${nested(100_000)}}`, 'nesting is deeper than the limit of 128'],
  ['extreme nesting in a mapping', { a: JSON.parse(nested(1000)) }, 'nesting is deeper than the limit of 128'],
])('%s is refused before any request, and its rollback succeeds', async (_, content, reason) => {
  const proxy = await world.faultProxy();
  const app = world.resource('App', { function: proxy.function });
  expect(await app.create({ Objects: [{ name: 'input', content }] })).toFailWith('Entry input', reason);
  expect(proxy.requests).toEqual([]);
  expect(await app.delete()).toSucceed();
});
