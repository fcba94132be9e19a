import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Cluster } from '../../../cli/cluster';
import { serve, setEnv } from '../../support/loopback';

jest.mock('@kubernetes/client-node/dist/gen/index.js', () => ({}));
jest.mock('@kubernetes/client-node/dist/oidc_auth.js', () => ({
  OpenIDConnectAuth: class {
    isAuthProvider = () => false;
  },
}));

const folder = mkdtempSync(join(tmpdir(), 'cli-'));
afterAll(() => rmSync(folder, { recursive: true }));
afterEach(() => jest.restoreAllMocks());

test('the cluster can still be reached two hours into a run', async () => {
  const { url } = await serve((_, response) => response.end('{"versions":["v1"]}'));
  const kubeconfig = {
    clusters: [{ name: 'local', cluster: { server: url } }],
    contexts: [{ name: 'local', context: { cluster: 'local' } }],
    'current-context': 'local',
  };
  writeFileSync(join(folder, 'config'), JSON.stringify(kubeconfig));
  setEnv({ KUBECONFIG: join(folder, 'config') });
  const timeouts = new Map<AbortController, number>();
  jest.spyOn(AbortSignal, 'timeout').mockImplementation((milliseconds) => {
    const controller = new AbortController();
    timeouts.set(controller, Date.now() + milliseconds);
    return controller.signal;
  });
  const cluster = await Cluster.find({ stateNamespace: 'default' });

  const later = Date.now() + 2 * 3600_000;
  jest.spyOn(Date, 'now').mockReturnValue(later);
  for (const [controller, due] of timeouts) if (due <= later) controller.abort();
  expect(await cluster.session(({ client }) => client.json({ path: '/api' }))).toMatchObject({ versions: ['v1'] });
});
