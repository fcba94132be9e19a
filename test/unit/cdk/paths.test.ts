import { CfnParameter } from 'aws-cdk-lib';
import * as k from '../../../cdk/index';
import { make, stack } from './scene';
import * as s from './synth';

const USES = Object.entries({
  'output()': (path) => make(k.K8sConfigMap, 'a').output(path),
  outputs: (jsonPath) => make(k.K8sConfigMap, 'a', { outputs: { It: { jsonPath } } }),
  waitFor: (jsonPath) => make(k.K8sConfigMap, 'a', { waitFor: { jsonPath } }),
  ignore: (path) => make(k.K8sManifest, 'a', { manifest: s.configMap('a'), ignore: [path] }),
  "a release's ignore": (path) =>
    make(k.K8sHelmRelease, 'a', { chart: 'oci://a.test/a', ignore: [{ kind: 'ConfigMap', paths: [path] }] }),
});

test.each(USES)('a malformed path in %s is refused at synth', (_, use) => {
  use('{.data[0}');
  expect(() => s.synth(stack)).toThrow('Test/a: The path {.data[0} is not valid');
});

test.each(USES)('a path with a token in %s is left for the function to check', (_, use) => {
  use(`{.data.${new CfnParameter(stack, 'Key').valueAsString}}`);
  expect(JSON.stringify(s.synth(stack).template)).toContain('{"Ref":"Key"}');
});

test.each([
  ['a number', () => [`{.spec.ports[${new CfnParameter(stack, 'Port', { type: 'Number' }).valueAsNumber}].port}`]],
  ['a list', () => new CfnParameter(stack, 'Paths', { type: 'CommaDelimitedList' }).valueAsList],
  ['a dynamic reference', () => ['{.data.{{resolve:ssm:/key}}}']],
])('so are paths with %s that CloudFormation fills in', (_, paths) => {
  make(k.K8sManifest, 'a', { manifest: s.configMap('a'), ignore: paths() });
  expect(s.ofType(stack, 'Custom::Kubernetes')[0].Properties.Objects[0].ignore).toBeDefined();
});
