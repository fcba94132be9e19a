import { KubeAdmin } from '../../../scripts/local/control-plane/admin';
import { randomFaults } from '../../../scripts/local/network/fault-proxy';
import { run } from '../../../scripts/tools/run';
import { toolPath } from '../../../scripts/tools/tools';
import { useWorld } from '../../support/world';

const world = useWorld();

describe('the fault proxy', () => {
  let proxy, client, namespace;
  beforeAll(async () => {
    [proxy, namespace] = await Promise.all([world.faultProxy(), world.namespace()]);
    client = new KubeAdmin({ ...world.cloud.controlPlane, url: proxy.url });
  });
  afterAll(() => client.close());

  const create = (name) => client.request('POST', `/api/v1/namespaces/${namespace}/configmaps`, { metadata: { name } });
  const exists = async (name) => Boolean(await world.kube.get('v1', 'ConfigMap', namespace, name));

  test.each([
    [429, false],
    ['reset', false],
    ['lose-response', true],
  ])('fails a write with %s, which takes effect: %s', async (fault, written) => {
    proxy.reset(() => fault);
    await expect(create(`fault-${fault}`)).rejects.toThrow();
    expect(await exists(`fault-${fault}`)).toBe(written);
  });

  test('holds a request until it is released', async () => {
    proxy.reset();
    const hold = proxy.hold(({ method }) => method === 'POST');
    const created = create('held');
    await hold.reached;
    expect(await exists('held')).toBe(false);
    hold.release();
    expect((await created).metadata.name).toBe('held');
    expect(proxy.requests).toMatchObject([{ method: 'POST', status: 201 }]);
  });

  test('repeats its random faults for a seed', () => {
    const draw = (seed) => Array.from({ length: 200 }, randomFaults(seed));
    expect(draw(1)).toEqual(draw(1));
    expect(draw(1)).not.toEqual(draw(2));
  });
});

test('the CONNECT proxy tunnels to the API server', async () => {
  const proxy = await world.connectProxy();
  const { url, tls, adminToken } = world.cloud.controlPlane;
  const env = { HOME: world.cloud.folder, KUBECONFIG: `${world.cloud.folder}/proxied` };
  const kubectl = (...args) => run(toolPath('kubectl'), args, { env });
  await kubectl('config', 'set-cluster', 'c', `--server=${url}`, `--proxy-url=${proxy.url}`);
  const flags = ['--cluster=c', `--certificate-authority=${tls.caFile}`, `--token=${adminToken}`];
  expect(await kubectl('get', '--raw=/readyz', ...flags)).toMatchObject({ stdout: 'ok' });
  expect(proxy.targets).toContain(new URL(url).host);
});
