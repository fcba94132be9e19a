import { once } from 'node:events';
import { Gateway } from '../../../../core/helm/gateway';
import { KubeClient } from '../../../../core/kube/client';
import { Discovery } from '../../../../core/kube/discovery';
import { Deadline } from '../../../../core/net/deadline';
import { send } from '../../../../core/net/http';
import { serve } from '../../../support/loopback';

const KINDS = { resources: [{ name: 'deployments', kind: 'Deployment', namespaced: true }] };

async function scene(answer) {
  const server = await serve(answer);
  const deadline = Deadline.after(4000);
  const connection = { name: 'test', server: server.url, tls: {}, headers: async () => ({}), remedies: {} };
  const client = await KubeClient.open(connection, deadline);
  const discovery = new Discovery(client);
  const gateway = await Gateway.open(client, discovery, (call) => call.send(call.body));
  const { origin, username, password } = new URL(gateway.url);
  const headers = { authorization: `Basic ${btoa(`${username}:${password}`)}` };
  const asHelm = (method, path) => send({ url: origin + path, method, headers, deadline });
  return { server, client, discovery, gateway, asHelm };
}

test("Helm and the engine share a connection and each group's list of kinds", async () => {
  const { server, client, discovery, gateway, asHelm } = await scene((_, response) =>
    response.end(JSON.stringify(KINDS)),
  );
  await asHelm('GET', '/version');
  const { body } = await asHelm('GET', '/openapi/v3/apis/apps/v1?hash=0');
  gateway.close();
  expect(JSON.parse(String(body)).paths['/deployments'].patch).toEqual({
    'x-kubernetes-group-version-kind': { group: 'apps', version: 'v1', kind: 'Deployment' },
    parameters: [{ name: 'fieldValidation', in: 'query' }],
  });

  expect(await discovery.find({ apiVersion: 'apps/v1', kind: 'Deployment' })).toMatchObject({ plural: 'deployments' });
  await client.json({ path: '/api' });
  expect(server.requests.map(({ url }) => url)).toEqual(['/version', '/apis/apps/v1', '/api']);
  expect(server.sockets).toHaveLength(1);
});

test("closing it breaks off Helm's write for good, and none of the engine's requests", async () => {
  const held = new Map();
  let bothArrived;
  const arrival = new Promise((resolve) => (bothArrived = resolve));
  const { server, client, gateway, asHelm } = await scene(
    ({ method }, response) => held.set(method, response).size === 2 && bothArrived(),
  );
  const write = asHelm('PUT', '/write').catch((error) => error.kind);
  const read = client.json({ path: '/read' });
  await arrival;

  gateway.close();
  await once(held.get('PUT'), 'close', { signal: AbortSignal.timeout(2000) });
  held.get('GET').end('1');
  expect([await write, await read]).toEqual(['reset', 1]);
  expect(server.requests).toHaveLength(2);
});
