import { newItem } from '../../../../../core/engine/claims/item';
import { readOutput } from '../../../../../core/engine/wait/outputs';
import { NO_SECRETS, valuesOf } from '../../../../../core/engine/write/render';
import { HELM_RELEASE } from '../../../../../core/objects/helm-release';

const TOKEN = 'Zq7xK2vPw9LmT4sRb8NcY3hJ';
const LOGIN = `{"host":"db.us-east-1.rds.amazonaws.com","password":"${TOKEN}"}`;
const HOST = 'web.us-east-1.elb.amazonaws.com';

function read(secret, jsonPath, live, kind = { apiVersion: 'v1', kind: 'Service' }) {
  const address = { ...kind, name: 'grafana', namespace: 'monitoring' };
  const metadata = { name: 'grafana', namespace: 'monitoring' };
  const items = [newItem(address, { content: { ...kind, metadata, spec: { password: '{{secret:P}}', port: 5432 } } })];
  const values = valuesOf({ outputs: {}, items }, { secrets: new Map([['P', secret]]), unread: new Map() });
  return readOutput(values, 'Out', { address, jsonPath }, { ...kind, metadata, ...live });
}

test.each([
  ['a name', 'grafana', '{.metadata.name}', {}, 'grafana'],
  ['a part of a name', 'monitor', '{.metadata.name}.{.metadata.namespace}.svc', {}, 'grafana.monitoring.svc'],
  ['a name in a status', 'grafana', '{.status.host}', { status: { host: 'grafana.example' } }, 'grafana.example'],
  ['a number of the template', '5432', '{.spec.port}', { spec: { port: 5432 } }, '5432'],
  ['a domain', LOGIN, '{.status.host}', { status: { host: HOST } }, HOST],
])('a secret that happens to share %s with an output fails nothing', (_, secret, path, live, value) => {
  expect(read(secret, path, live)).toBe(value);
});

test("nor does one that equals a release's revision", () => {
  expect(read('1', '{.status.revision}', { status: { revision: 1 } }, HELM_RELEASE)).toBe('1');
});

test.each([
  ['the field that it fills, whatever it equals', 'grafana', '{.spec.password}', { spec: { password: 'grafana' } }],
  ['a part of it', TOKEN, '{.spec.other}', { spec: { other: `grafana-${TOKEN.slice(3, 10)}` } }],
  ['a field of it in base64', LOGIN, '{.spec.other}', { spec: { other: btoa(`u:${TOKEN}`) } }],
  ['all of it in a status', TOKEN, '{.status.url}', { status: { url: `db://u:${TOKEN}@h` } }],
  ['a part of it in a message', LOGIN, '{.status.message}', { status: { message: `${TOKEN} is wrong` } }],
])('an output is refused that reads %s', (_, secret, path, live) => {
  expect(() => read(secret, path, live)).toThrow('Output Out: its value contains one of Secrets');
});

test('outputs share the limit on reads', () => {
  const object = { apiVersion: 'v1', kind: 'Service', metadata: { name: 'web' }, spec: Array(2000).fill({ a: 1 }) };
  const output = { address: { apiVersion: 'v1', kind: 'Service', name: 'web' }, jsonPath: '{..name}' };
  const among = (count) =>
    readOutput(valuesOf({ items: [], outputs: { ...Array(count).fill(output) } }, NO_SECRETS), 'Out', output, object);
  expect(among(2)).toBe('web');
  expect(() => among(200)).toThrow('matches too much');
});
