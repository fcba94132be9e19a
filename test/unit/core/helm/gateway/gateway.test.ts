import { once } from 'node:events';
import { Gateway } from '../../../../../core/helm/gateway/gateway';
import { KubeClient } from '../../../../../core/kube/client';
import { Deadline } from '../../../../../core/net/deadline';
import { send } from '../../../../../core/net/http';
import { serve } from '../../../../support/loopback';

async function scene(answer) {
  const server = await serve(answer);
  const deadline = Deadline.after(4000);
  const connection = { name: 'test', server: server.url, tls: {}, headers: async () => ({}), remedies: {} };
  const client = await KubeClient.open(connection, deadline);
  const gateway = await Gateway.open(client, (call) => call.send(call.body));
  const { origin, username, password } = new URL(gateway.url);
  const headers = { authorization: `Basic ${btoa(`${username}:${password}`)}` };
  const asHelm = (method, path) => send({ url: origin + path, method, headers, deadline });
  return { server, client, gateway, asHelm };
}

test('Helm and the engine share a connection, which outlasts the gateway', async () => {
  const { server, client, gateway, asHelm } = await scene((_, response) => response.end('{}'));
  await asHelm('GET', '/version');
  gateway.close();
  await client.json({ path: '/api' });
  expect(server.requests.map(({ url }) => url)).toEqual(['/version', '/api']);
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
