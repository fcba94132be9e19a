import { localParameters } from '../../../scripts/local/start-account';
import { requireParameters, resolveParameters } from '../../../core/cloudformation/template/parameters';
import { expandedTemplate, TEMPLATE_NAMES } from './sources';

test.each(['provider.yaml', 'quickstart.yaml'])('%s groups, labels and constrains every parameter', (name) => {
  const { Parameters, Metadata } = expandedTemplate(name).template;
  const { ParameterGroups, ParameterLabels } = Metadata['AWS::CloudFormation::Interface'];
  const names = Object.keys(Parameters).sort();
  expect(ParameterGroups.flatMap((group) => group.Parameters).sort()).toEqual(names);
  expect(Object.keys(ParameterLabels).sort()).toEqual(names);
  const isConstrained = ({ AllowedValues, AllowedPattern, ConstraintDescription }) =>
    AllowedValues || (AllowedPattern && ConstraintDescription);
  expect(names.filter((one) => !Parameters[one].Description || !isConstrained(Parameters[one]))).toEqual([]);
});

test.each([
  ['provider.yaml', ['ClusterName']],
  ['quickstart.yaml', ['AllowedCidr']],
])('%s asks only for %j', (name, required) => {
  const { Parameters } = expandedTemplate(name).template;
  expect(Object.keys(Parameters).filter((one) => Parameters[one].Default === undefined)).toEqual(required);
});

test.each(TEMPLATE_NAMES)('npm start has a valid value for every parameter of %s', (name) => {
  const source = expandedTemplate(name);
  const values = requireParameters(source, localParameters(source));
  expect(Object.keys(values)).toEqual(Object.keys(source.template.Parameters));
});

test.each([
  ['quickstart.yaml', 'AllowedCidr', ['203.0.113.7/32', '52.0.0.0/8'], ['', '0.0.0.0/0', '1.2.3.4', '256.0.0.0/24']],
  ['quickstart.yaml', 'RestoreFromBackup', ['s3://old/backups/a-1/', 's3://old/backups/a'], ['a', 's3://*/backups/a']],
  ['quickstart.yaml', 'GitOpsRepository', ['https://git.example/a/b.git'], ['https://me:token@git.example/a']],
  ['quickstart.yaml', 'AppImage', ['r.example/a@sha256:00'], ['{{secret:Login}}', 'a b']],
  ['quickstart.yaml', 'VpcCidr', ['172.16.0.0/16'], ['172.17.0.0/16', '10.0.0.0/24', '8.8.0.0/16']],
  ['provider.yaml', 'SecretPrefix', ['shop/', 'rds!db-'], ['*', 'arn:aws:secretsmanager']],
  ['provider.yaml', 'BucketPrefix', ['bucket/', 'bucket/a/b-'], ['bucket', 's3://bucket/', 'bucket/*']],
  [
    'provider.yaml',
    'HelmMirror',
    ['https://m.example/helm', 's3://tools'],
    ['http://m.example', 's3://tools/', 's3://*'],
  ],
  ['provider.yaml', 'ReconcileSchedule', ['rate(1 hour)', 'cron(0 3 * * ? *)'], ['rate(1 hours)', '0 3 * * *']],
])('%s: %s takes %j and refuses %j', (name, parameter, good, bad) => {
  const source = expandedTemplate(name);
  for (const value of good) expect(resolveParameters(source, { [parameter]: value })[parameter]).toBe(value);
  for (const value of bad)
    expect(() => resolveParameters(source, { [parameter]: value })).toThrow(/must match.*: give/);
});

test.each(TEMPLATE_NAMES)('%s names no partition or region, and needs no transform', (name) => {
  const { Resources, Transform } = expandedTemplate(name).template;
  expect(JSON.stringify(Resources).match(/arn:aws[a-z-]*:|\b[a-z]{2}-[a-z]+-\d\b|S3Bucket/g)).toBeNull();
  expect(Transform).toBeUndefined();
});
