import { about, Failure } from '../../../../core/contract/failure';
import { kubernetesProperties } from '../../../../core/contract/kubernetes';
import { parse } from '../../../../core/contract/schema';

const read = (properties: object) => parse(kubernetesProperties, { Objects: [], ...properties });
const entry = (fields: object) => ({ Objects: [{ name: 'a', content: '', ...fields }] });

test('Objects alone is enough', () => {
  expect(read(entry({}))).toMatchObject({
    Namespace: 'default',
    CreateNamespace: false,
    Wait: false,
    Adopt: false,
    Prune: 'OnCommit',
    Objects: [{ mode: 'Apply', retain: false, recreate: false, dependsOn: [], ignore: [] }],
  });
});

test('flags arrive as text, and one value stands for a list', () => {
  const waitFor = { jsonPath: '{.a}', equals: 1 };
  expect(read({ Wait: 'True', Adopt: 'false', ...entry({ dependsOn: 'b', waitFor }) })).toMatchObject({
    Wait: true,
    Adopt: false,
    Objects: [{ dependsOn: ['b'], waitFor: { equals: ['1'] } }],
  });
});

test.each([
  [{ wait: 'true' }, 'wait is not a known property. Did you mean Wait?'],
  [{ Cluster: { Name: 'a', RoleARN: 'b' } }, 'Cluster.RoleARN is not a known property. Did you mean RoleArn?'],
  [{ Cluster: { Name: 'a', Endpoint: 'b' } }, 'Cluster needs Endpoint and CertificateAuthority together, or neither.'],
  [{ Cluster: { Context: 'a' } }, 'Cluster.KubeconfigSecret is required.'],
  [{ Wait: 'yes' }, 'Wait must be true or false.'],
  [{ Wait: ['true'] }, 'Wait must be true or false.'],
  [{ Prune: 'never' }, 'Prune must be one of OnCommit, Immediate, Never.'],
  [{ Namespace: 'Shop' }, 'Namespace must be at most 63 lower-case letters, digits and "-".'],
  [{ Objects: {} }, 'Objects must be a list.'],
  [{ Objects: ['kind: Pod'] }, 'Objects[0] must be a mapping.'],
  [{ Objects: [{ name: 'a' }] }, 'Objects[0] needs either content or source.'],
  [entry({ source: 'data:,' }), 'Objects[0] needs either content or source.'],
  [entry({ content: [{}] }), 'Objects[0].content must be one object as a mapping, or YAML or JSON text.'],
  [entry({ sha256: 'a'.repeat(64) }), 'Objects[0] has sha256, which goes with source only.'],
  [{ Secrets: { Key: 'hunter2' } }, 'Secrets.Key must be a mapping.'],
  [{ Wait: '', Adopt: '' }, 'Wait must be true or false. Adopt must be true, false or Own.'],
])('%j is refused, by its path and without its value', (properties, message) => {
  expect(() => read(properties)).toThrow(new Error(message));
});

test('a failure reads subject, cause, remedy, and naming it leaves the original alone', () => {
  const failure = new Failure('is wrong', { remedy: 'Fix it.' });
  const named = about('Pod a', about('Pod a', failure));
  expect([named.message, failure.message]).toEqual(['Pod a: is wrong. Fix it.', 'is wrong. Fix it.']);
  expect(named).toBeInstanceOf(Failure);
});
