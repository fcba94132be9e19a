import { apiError, forChart, isImmutable, undeclaredFields } from '../../../../core/kube/errors';

const refusal = (code, message, causes?) =>
  apiError({ code, message, details: causes && { causes } }, { name: 'cluster', remedies: {} });
const invalid = (message) => refusal(422, message, [{ field: 'spec.a', message }]);
const policy = (text) => `ValidatingAdmissionPolicy 'immutable' with binding 'immutable' denied request: ${text}`;
const schema = (text) => refusal(500, `failed to create typed patch object (a/b; apps/v1, Kind=Deployment): ${text}`);

test.each([
  [invalid('Invalid value: "a": field is immutable'), true],
  [invalid('Invalid value: "immutable": must be a number'), false],
  [invalid(policy('id is immutable')), true],
  [invalid(policy('id may not be modified after creation')), true],
  [invalid(policy("zone can't be updated once set")), true],
  [invalid(policy('objects may not be modified during the freeze')), false],
  [invalid(policy('needs an owner')), false],
  [refusal(403, policy('id cannot be changed')), true],
  [refusal(500, 'admission webhook "a" denied the request: cannot make changes to immutable field(s): [zone]'), true],
  [refusal(400, 'admission webhook "a" denied the request: update may not change these fields: spec.targetType'), true],
  [refusal(403, 'admission webhook "immutable" denied the request: [immutable-tags] needs an owner'), false],
  [refusal(403, 'configmaps "immutable" is forbidden: exceeded quota'), false],
])('%s is about immutability: %s', (error, expected) => {
  expect(isImmutable(error)).toBe(expected);
});

test.each([
  [invalid('field is immutable'), 'Service', 'delete that object and deploy again'],
  [invalid('field is immutable'), 'PersistentVolumeClaim', 'would lose its data'],
  [invalid('must be positive'), 'Service', 'Check Values'],
  [
    invalid('Invalid value: "null": spec.a in body must be of type string: "null"'),
    'Widget',
    'Set ServerSide to false',
  ],
  [schema('.spec.a: field not declared in schema'), 'Pod', 'Set ServerSide to false'],
  [schema('.spec.a: expected numeric (int or float), got string'), 'Pod', 'Check Values'],
  [refusal(403, policy('needs an owner')), 'Pod', 'Set Values'],
  [refusal(403, 'exceeded quota: q'), 'Pod', 'ResourceQuota'],
])("%s about a chart's %s", (error, kind, remedy) => {
  expect(forChart(error, { apiVersion: 'v1', kind }).details.remedy).toContain(remedy);
});

test('undeclared fields are named without the keys of list items', () => {
  const lines = ['.spec.containers[name="a.b"].fsGroup', '.extra'].map(
    (path) => `  ${path}: field not declared in schema`,
  );
  expect(undeclaredFields(schema(`errors:\n${lines.join('\n')}`))).toEqual(['.spec.containers.fsGroup', '.extra']);
});
