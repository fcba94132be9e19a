import fc from 'fast-check';
import { formatReference, parseReference } from '../../../../core/clusters/managed/reference';
import { compareVersions, newestAt, nextVersion } from '../../../../core/clusters/managed/version';
import { clusterProperties } from '../../../../core/contract/cluster';
import { parse } from '../../../../core/contract/schema';

const pool = { Name: 'general', MachineType: 'e2-small', Count: '2' };
const common = { Name: 'prod', Version: '1.35', NodePools: [pool], Credentials: { SecretId: 'ci/key' } };
const gke = { ...common, Cloud: 'gcp', Project: 'shop', Location: 'europe-west1' };
const doks = { ...common, Cloud: 'digitalocean', Region: 'fra1' };
const ID = 'bd5f5959-5e1e-4205-a714-a914373942af';
const referenceOf = (properties) => formatReference(parse(clusterProperties, properties), ID);

describe('a reference', () => {
  test('keeps the text that stacks have stored', () => {
    expect(referenceOf(gke)).toBe(
      `cfnk8s-cluster:1?Cloud=gcp&Id=${ID}&Location=europe-west1&Name=prod&Project=shop&SecretId=ci%2Fkey`,
    );
    expect(referenceOf(doks)).toBe(`cfnk8s-cluster:1?Cloud=digitalocean&Id=${ID}&Name=prod&SecretId=ci%2Fkey`);
  });

  test('gives back any name of a secret', () => {
    const text = fc.string({ minLength: 1, unit: 'grapheme' });
    const property = fc.property(fc.record({ SecretId: text, JsonKey: text }), (Credentials) => {
      expect(parseReference(referenceOf({ ...doks, Credentials })).Credentials).toEqual(Credentials);
    });
    fc.assert(property, { seed: 9 });
  });

  test('is refused in a later format, or when it would change a URL', () => {
    expect(() => parseReference(referenceOf(gke).replace(':1?', ':2?'))).toThrow('Update the provider');
    expect(() => parseReference(referenceOf(doks).replace(ID, '..%2F..%2Fdroplets'))).toThrow('Id must be a UUID');
  });
});

test.each([
  [{ ...gke, Cloud: 'hetzner' }, 'Cloud must be one of gcp, digitalocean.'],
  [common, 'Cloud is required.'],
  [{ ...gke, Version: '1.4' }, 'Version must be a version in quotes'],
  [{ ...gke, Name: 'a/b' }, 'Name must be at most 40'],
  [{ ...gke, Project: '..' }, "Project must be a project's ID"],
  [{ ...gke, Location: 'x?y' }, 'Location must be a region or zone'],
  [{ ...doks, Regoin: 'fra1' }, 'Did you mean Region?'],
  [{ ...doks, Credentials: 'dop_v1_abc' }, /^Credentials must be a mapping\.$/],
  [{ ...gke, Credentials: { ServiceAccount: 'a@b.iam.gserviceaccount.com' } }, 'WorkloadIdentityProvider is required'],
  [{ ...gke, NodePools: [pool, pool] }, 'two pools of one name'],
  [{ ...gke, NodePools: [{ ...pool, Count: '-1' }] }, 'NodePools[0].Count must be a whole number'],
  [{ ...gke, NodePools: [{ ...pool, MaxCount: '3' }] }, 'MinCount and MaxCount together'],
  [{ ...gke, NodePools: [{ ...pool, MinCount: '3', MaxCount: '10' }] }, 'a Count from MinCount to MaxCount'],
])('invalid properties %#: the message names the cause', (properties, message) => {
  expect(() => parse(clusterProperties, properties)).toThrow(message);
});

test('versions compare by number, as far as the wanted one goes', () => {
  const against = (wanted) => Math.sign(compareVersions('1.35.10-gke.900', wanted));
  expect(['1.35', '1.35.10', '1.35.9', '1.35.10-gke.1000', '1.36', '1.100'].map(against)).toEqual([
    0, 0, 1, -1, -1, -1,
  ]);
  expect(newestAt('1.35', ['1.35.10-do.0', '1.36.0-do.0', '1.35.9-do.3'])).toBe('1.35.10-do.0');
});

test.each([
  ['1.35', ['1.34.2-do.0', '1.34.3-do.1'], '1.34.3-do.1'],
  ['1.35', ['1.34.3-do.1', '1.35.1-do.0'], '1.35.1-do.0'],
  ['1.35.1', ['1.34.3-do.1'], '1.34.3-do.1'],
  ['1.35.0', ['1.34.3-do.1', '1.35.1-do.0'], undefined],
  ['1.34.2', ['1.34.2-do.0', '1.34.3-do.1'], '1.34.2-do.0'],
  ['1.36', ['1.34.3-do.1'], undefined],
])('from 1.34.1 to %s, of %j, the next version is %s', (wanted, offered, next) => {
  expect(nextVersion('1.34.1-do.0', wanted, offered)).toBe(next);
});
