import fc from 'fast-check';
import { Evaluator } from '../../../core/cloudformation/template/evaluate';
import { parseTemplate } from '../../../core/cloudformation/template/read';
import { desiredObjects } from '../../../core/engine/apply/desired';
import { resolveReferences } from '../../../core/engine/rules/references';
import { evaluateJsonPath, locate } from '../../../core/fields/jsonpath';
import { Deadline } from '../../../core/net/deadline';
import { parseManifest } from '../../../core/objects/parse';
import { findPlaceholders, substitute } from '../../../core/secrets/placeholders';
import { parseYamlDocuments } from '../../../core/yaml/documents';
import { expectResultOrRefusal, mutationsOf, textOf, withOneValueReplaced } from '../../support/fuzz';

const words = (text) => text.split(' ');
const INHERITED = words('__proto__ constructor toString');
const YAML = [
  ...words('a b : - ? , [ ] { } " \' \\ # | > &a &b *a *b << --- ... !!int !!binary ! %YAML'),
  ...INHERITED,
];
const yaml = textOf(...YAML, ': ', '- ', ' ', '  ', '\n', '\r\n', '\t', '\ufeff', '<<: ');

/** What reaches the API server is JSON, so nothing may be lost on the way there. */
function expectJson(value) {
  expect(JSON.stringify(JSON.parse(JSON.stringify(value)))).toBe(JSON.stringify(value));
  const check = (_, one) => {
    if (one === undefined || (typeof one === 'number' && !Number.isFinite(one))) throw new Error(`${one} is not JSON`);
    return one;
  };
  JSON.stringify(value, check);
}

test('YAML scalars', () => {
  const scalar = textOf(...words('0 1 9 9007199254740993 0x 0o 0b e E999 + - _ . .inf .nan ~ y No : f'));
  const tag = fc.constantFrom('', ...words('!!int !!float !!bool !!null !!str !!binary !x'));
  return expectResultOrRefusal(fc.tuple(tag, scalar), ([name, text]) => {
    expectJson(parseYamlDocuments(`a: ${name} ${text}\n${name} ${text}: b`));
  });
});

test('YAML structure and aliases', () => {
  const valid =
    'apiVersion: v1\nkind: List\nitems:\n- &a {apiVersion: v1, kind: A, metadata: &b {name: a}}\n- <<: *a\n  b: [*b]\n';
  return expectResultOrRefusal(fc.oneof(yaml, mutationsOf(valid, yaml)), (text) => {
    expectJson(parseYamlDocuments(text));
    parseManifest(text);
  });
});

test('placeholders', () => {
  const text = textOf(
    ...words('{{ }} { } secret: output: parameter: resolve:secretsmanager: P | json url base64 $& \ud800'),
    ...words('{{secret:P}} {{parameter:P|url}} {{output:P|json}} {{secret: {{parameter:'),
    ...INHERITED,
    ' ',
  );
  return expectResultOrRefusal(fc.tuple(text, text, text), async ([written, key, value]) => {
    const desired = desiredObjects({
      Objects: [
        { name: 'a', content: { apiVersion: 'v1', kind: 'A', metadata: { name: 'a' }, [`k${key}`]: [written] } },
      ],
      Secrets: { P: { SecretId: 'p' } },
      Parameters: { P: value },
      Outputs: { P: { Object: { ApiVersion: 'v1', Kind: 'B', Name: 'b' }, JsonPath: '.a' } },
    });
    const items = await desired.items(new Map(), Deadline.after(1000));
    resolveReferences(items, desired.properties);
    expect(findPlaceholders(items[0].wanted.content).secrets.size).toBeLessThanOrEqual(
      findPlaceholders(written).secrets.size,
    );
    expectJson(substitute(items[0].wanted.content, () => value));
  });
});

test('paths', () => {
  const root = { a: [{ b: 'x', a: null }, 1, [true]], b: { 'a.b': '', length: 2 } };
  const piece = textOf(
    ...words('{ } .a .b . .. * [ ] [*] [0] [-1] : , ?( ) @ $ == < ! && " \' \\ \\u 1e999 0.5 / ~1 length( range'),
    ...INHERITED,
  );
  const path = fc.oneof(
    piece,
    mutationsOf('x{.a[?(@.b=="x")].b}{"\\n"}{..a[0:2]}', piece),
    mutationsOf('/a/0/b', piece),
  );
  return expectResultOrRefusal(
    fc.tuple(
      path,
      fc.constantFrom(evaluateJsonPath, (one, object) => locate([one], object)),
    ),
    ([text, use]) => use(text, root),
  );
});

describe('templates', () => {
  const valid = {
    Transform: 'AWS::LanguageExtensions',
    Parameters: {
      P: { Type: 'String', Default: 'a', AllowedPattern: 'a+' },
      L: { Type: 'CommaDelimitedList', Default: 'a,b' },
    },
    Mappings: { M: { a: { b: 'c' } } },
    Conditions: { C: { 'Fn::Not': [{ 'Fn::Equals': [{ Ref: 'P' }, 'b'] }] } },
    Resources: {
      A: {
        Type: 'Custom::A',
        Condition: 'C',
        DependsOn: ['Ba'],
        Properties: {
          a: { 'Fn::Sub': ['${P}${x}${Ba.y}', { x: { 'Fn::FindInMap': ['M', 'a', 'b'] } }] },
          b: { 'Fn::If': ['C', { 'Fn::Join': [',', { Ref: 'L' }] }, { Ref: 'AWS::NoValue' }] },
          c: { 'Fn::Select': [0, { 'Fn::Split': [',', { 'Fn::Base64': 'a' }] }] },
          d: { 'Fn::ToJsonString': { n: { 'Fn::Length': [1] }, c: { 'Fn::Cidr': ['10.0.0.0/16', 2, 8] } } },
        },
      },
      'Fn::ForEach::Loop': ['X', { Ref: 'L' }, { 'B${X}': { Type: 'Custom::B', Properties: { x: { Ref: 'X' } } } }],
    },
    Outputs: { O: { Value: { 'Fn::GetAtt': ['Ba', 'y'] }, Export: { Name: 'o' } } },
  };
  function evaluate(text) {
    const evaluator = new Evaluator(parseTemplate(text));
    for (const id of evaluator.graph().keys()) evaluator.properties(id);
    evaluator.outputs();
  }

  test('with a wrong value', () => {
    const name = fc.constantFrom(...words('P L M C A Ba X a ( ${ ${A} -1'), ...INHERITED);
    const call = fc.constantFrom(
      'Ref',
      'Condition',
      ...words('Sub If Join GetAtt Select Length And').map((one) => `Fn::${one}`),
    );
    const { value } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 3 },
        fc.oneof(name, fc.jsonValue({ maxDepth: 1 })),
        fc.array(tie('value'), { maxLength: 3 }),
        fc.tuple(call, tie('value')).map(([key, argument]) => ({ [key]: argument })),
      ),
    }));
    return expectResultOrRefusal(withOneValueReplaced(valid, value), (template) => evaluate(JSON.stringify(template)));
  });

  test('with damaged text', () => {
    const text =
      'Resources:\n  A:\n    Type: Custom::A\n    Properties: {a: !Sub "${AWS::Region}", b: [!Ref AWS::NoValue]}\n  B:\n    Type: Custom::B\n';
    return expectResultOrRefusal(
      mutationsOf(text, fc.oneof(yaml, textOf('!Ref ', '!GetAtt ', '!If ', '*a', '\n'))),
      evaluate,
    );
  });
});
