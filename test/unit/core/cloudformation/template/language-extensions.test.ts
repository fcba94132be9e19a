import { Evaluator } from '../../../../../core/cloudformation/template/evaluate';
import { parseTemplate } from '../../../../../core/cloudformation/template/read';

const TRANSFORM = 'Transform: AWS::LanguageExtensions\n';

const tenants = `${TRANSFORM}Parameters:
  Tenants: {Type: CommaDelimitedList}
  Keep: {Type: String, Default: 'no'}
Conditions:
  Keep: !Equals [!Ref Keep, 'yes']
  Fn::ForEach::Large:
    - Tenant
    - !Ref Tenants
    - Large&{Tenant}: !Equals [!Ref Tenant, b-2]
Resources:
  Fn::ForEach::Apps:
    - Tenant
    - !Ref Tenants
    - Base&{Tenant}:
        Type: Custom::X
        DeletionPolicy: !If [Keep, Retain, Delete]
        Properties:
          Name: !Sub \${Tenant}.\${AWS::Region}.\${!Literal}
          Fn::ForEach::Ports: [Port, [80, 443], {'\${Tenant}:\${Port}': !Ref Port}]
      App&{Tenant}:
        Type: Custom::X
        Condition: !Sub Large&{Tenant}
        Properties:
          Base: {Ref: !Sub 'Base&{Tenant}'}
          Host: !GetAtt [!Sub 'Base&{Tenant}', Host]
Outputs:
  Fn::ForEach::Names: [Tenant, !Ref Tenants, {'Name&{Tenant}': {Value: !Ref Tenant}}]
`;

const evaluatorOf = (text, parameters = {}) =>
  new Evaluator(parseTemplate(text, 't.yaml', { parameters }), { parameters, lookup: (name) => `[${name}]` });

test('loops make conditions, resources, properties and outputs', () => {
  const evaluator = evaluatorOf(tenants, { Tenants: 'a, b-2' });
  const needs = [...evaluator.graph()].map(([id, edges]) => [id, ...edges.map(({ to }) => to)]);
  expect(needs).toEqual([['Basea'], ['Baseb2'], ['Appb2', 'Baseb2']]);
  expect(evaluator.properties('Basea')).toEqual({ Name: 'a.[AWS::Region].${Literal}', 'a:80': '80', 'a:443': '443' });
  expect(evaluator.properties('Appb2')).toEqual({ Base: '[Baseb2]', Host: '[Baseb2.Host]' });
  expect(evaluator.outputs().map(({ name, value }) => `${name}=${value}`)).toEqual(['Namea=a', 'Nameb2=b-2']);
  expect(evaluator.source.locate(['Resources', 'Appb2', 'Properties', 'Host']).line).toBe(26);
  expect(evaluator.source.missing).toEqual([]);
});

test("an item's text stays text", () => {
  expect(evaluatorOf(tenants, { Tenants: '${Keep}' }).properties('BaseKeep').Name).toMatch(/^\$\{Keep\}\./);
});

test.each([
  ['yes', 'Retain'],
  ['no', 'Delete'],
])('a policy follows its condition (%s)', (Keep, policy) => {
  expect(evaluatorOf(tenants, { Tenants: 'a', Keep }).source.template.Resources.Basea.DeletionPolicy).toBe(policy);
});

test('without its list, a loop is run once and the list is reported', () => {
  const { template, missing } = parseTemplate(tenants);
  expect([Object.keys(template.Resources), missing]).toEqual([['Baseitem', 'Appitem'], ['Tenants']]);
});

const withValue = (value, transform = TRANSFORM) =>
  `${transform}Mappings: {M: {a: {b: c}}}\nResources:\n  A: {Type: Custom::X, Properties: {Value: ${value}}}`;

test.each([
  ["!ToJsonString {a: 1, b: [true, !Sub 'x\"y'], c: !Ref AWS::NoValue}", '{"a":1,"b":[true,"x\\"y"]}'],
  ['!ToJsonString [!Length [a, b], !Ref AWS::NoValue]', '[2]'],
  ["{Fn::Length: !Split [',', 'a,b,c']}", '3'],
  ['!FindInMap [M, a, b, {DefaultValue: d}]', 'c'],
  ['!FindInMap [M, x, b, {DefaultValue: d}]', 'd'],
  ['!FindInMap [M, x, b, {DefaultValue: !Ref AWS::NoValue}]', undefined],
])('%s', (value, expected) => expect(evaluatorOf(withValue(value)).properties('A').Value).toBe(expected));

const TEN = '[a, b, c, d, e, f, g, h, i, j]';
const nested = (depth) => (depth === 0 ? '{}' : `{'Fn::ForEach::L': [V${depth}, ${TEN}, ${nested(depth - 1)}]}`);

test.each([
  [withValue('!ToJsonString {a: 1}', ''), /uses Fn::ToJsonString, which needs "Transform: AWS::Lang/],
  [tenants.replace(TRANSFORM, ''), /Fn::ForEach::Apps needs "Transform: AWS::Lang/],
  [withValue('!ToJsonString text'), /needs a mapping or a list/],
  [withValue("{'Fn::ForEach::L': [V, [a]]}"), /t\.yaml:4:\d+: .*needs a list of an identifier/],
  [withValue("{'Fn::ForEach::L': [V, text, {}]}"), /must be a list of text/],
  [withValue("{'Fn::ForEach::L': [V, !Ref A, {}]}"), /uses A, which is not a parameter/],
  [withValue("{'Fn::ForEach::L': [V, [a, b], {same: 1}]}"), /makes the key same a second time/],
  [withValue(nested(12)), /makes the template larger than 1000000 bytes/],
])('refuses a mistake (%#)', (text, message) => {
  expect(() => new Evaluator(parseTemplate(text, 't.yaml')).properties('A')).toThrow(message);
});
