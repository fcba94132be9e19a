import { checkTemplate } from '../../../../../core/cloudformation/template/check';
import { Evaluator } from '../../../../../core/cloudformation/template/evaluate';
import { prerequisitesOf } from '../../../../../core/cloudformation/template/graph';
import { parseAssignments, requireParameters } from '../../../../../core/cloudformation/template/parameters';
import { parseTemplate } from '../../../../../core/cloudformation/template/read';
import { Unknown } from '../../../../../core/cloudformation/template/unknown';
import { templateFrom } from '../../../../support/template';

const withValue = (value) =>
  parseTemplate(
    `Parameters:
  Stage: {Type: String, Default: prod}
  Count: {Type: Number, Default: 3}
  Zones: {Type: CommaDelimitedList, Default: 'a, b'}
  Stored: {Type: 'AWS::SSM::Parameter::Value<List<String>>', Default: /stored}
  Missing: {Type: String}
Mappings:
  Sizes: {prod: {Replicas: 5}}
Conditions:
  Prod: !Equals [!Ref Stage, prod]
  Three: !Equals [!Ref Count, 3]
  Dev: !Not [!Condition Prod]
  Maybe: !Equals [!Ref Missing, x]
  Either: !Or [!Condition Maybe, !Condition Prod]
  Both: !And [!Condition Maybe, !Condition Prod]
Resources:
  Bucket: {Type: 'AWS::S3::Bucket'}
  Optional: {Type: 'AWS::S3::Bucket', Condition: Dev}
  A:
    Type: Custom::X
    Properties:
      Value: ${value}
`,
    't.yaml',
  );

const supplied = {
  'AWS::Region': 'eu-west-1',
  'azs:eu-west-1': 'eu-west-1a,eu-west-1b',
  Bucket: 'logs',
  'Bucket.Website.Url': 'http://logs',
  'import:prod-vpc': 'vpc-1',
  'ssm:/stored': 'x,y',
};
const evaluator = (value) => new Evaluator(withValue(value), { lookup: (name) => supplied[name] });
const evaluate = (value) => evaluator(value).properties('A').Value;

test.each([
  ['{a: [1, true], b: {}}', { a: ['1', 'true'], b: {} }],
  ['[!Ref Count, !Ref Zones, !Ref Stored]', ['3', ['a', 'b'], ['x', 'y']]],
  ['[!GetAtt Bucket.Website.Url, !GetAtt [Bucket, Website.Url]]', ['http://logs', 'http://logs']],
  ["!Sub '${Bucket} ${AWS::Region} ${Bucket.Website.Url} ${!HOME} $x'", 'logs eu-west-1 http://logs ${HOME} $x'],
  ["!Sub ['${Stage}', {Stage: '$&${Count}'}]", '$&${Count}'],
  ["!Join ['-', [a, 1, !Ref AWS::NoValue]]", 'a-1'],
  ["!Select ['1', !GetAZs '']", 'eu-west-1b'],
  ["!Split [',', 'a,,b']", ['a', '', 'b']],
  ['[!If [Three, a, b], !If [Dev, !Ref Optional, !Ref AWS::NoValue], !If [Either, c, d]]', ['a', 'c']],
  ['!Ref AWS::NoValue', undefined],
  ['!FindInMap [Sizes, !Ref Stage, Replicas]', '5'],
  ['!Base64 "\\u00e9"', 'w6k='],
  ['!Cidr [192.168.0.0/23, 3, 7]', ['192.168.0.0/25', '192.168.0.128/25', '192.168.1.0/25']],
  ["{'Fn::ImportValue': !Sub '${Stage}-vpc'}", 'vpc-1'],
  ['{Condition: Prod}', { Condition: 'Prod' }],
  ["'{{resolve:ssm:/stored}} {{resolve:secretsmanager:a}}'", 'x,y {{resolve:secretsmanager:a}}'],
  ['!Select [0, [a, !Ref Missing]]', 'a'],
])('evaluates %s', (written, expected) => {
  expect(evaluate(written)).toEqual(expected);
});

test.each([
  ['!GetAtt Bucket.Arn', ['Bucket.Arn']],
  ['!If [Both, a, b]', ['Missing']],
  ["!Select [0, !Split [':', !Sub '${AWS::AccountId}:${Missing}']]", ['AWS::AccountId', 'Missing']],
  ['!ImportValue other', ['import:other']],
  ['!GetStackOutput {StackName: !Ref Stage, OutputName: A, RoleArn: !Ref Missing}', ['output:prod.A']],
  ['!GetStackOutput {StackName: net, OutputName: A, Region: eu-west-1}', ['output:eu-west-1:net.A']],
  ['!GetStackOutput {StackName: !Ref Missing, OutputName: A}', ['Missing']],
])('%s is unknown, and says what it lacks', (written, names) => {
  expect(evaluate(written)).toBeInstanceOf(Unknown);
  expect(evaluate(written).names).toEqual(names);
});

test('unknown text keeps its known parts', () => {
  expect(String(evaluate("!Sub '${Stage}: ${Bucket.Arn}'"))).toBe('prod: <unknown: Bucket.Arn>');
});

test.each([
  ['!Ref Stag', /t\.yaml:22:7: .*uses Stag, which is not a parameter or resource\. Did you mean Stage\?/],
  ["!Sub '${toString}'", /uses toString, which is not/],
  ['!GetAtt Stage.Arn', /uses Stage, which is not a resource/],
  ['!If [Prd, a, b]', /Did you mean Prod/],
  ['!Joyn [a, [b]]', /Did you mean Fn::Join/],
  ['!GetAtt Bucket', /needs a resource and an attribute/],
  ['!Select [2, [a, b]]', /t\.yaml:22:\d+: .*Fn::Select asks for item 2 of a list of 2/],
  ["!Sub '${Zones}'", /needs text/],
  ['!FindInMap [Sizes, dev, Replicas]', /finds no dev in Mappings/],
  ['!Cidr [10.0.0.0/24, 3, 7]', /cannot make 3 blocks/],
])('refuses %s', (written, message) => {
  expect(() => evaluate(written)).toThrow(message);
});

test('the graph follows the conditions', () => {
  const graph = evaluator("!If [Dev, !Ref Optional, !Sub '${Bucket.Arn}']").graph();
  expect([...graph.keys()]).toEqual(['Bucket', 'A']);
  expect([...prerequisitesOf(graph, 'A')]).toEqual(['Bucket']);
  expect(() => evaluator('!Ref Optional').graph()).toThrow('needs Optional, which its condition leaves out');
});

test('a cycle is reported by its edges', () => {
  const source = parseTemplate(`Conditions: {X: !Not [!Condition X]}
Resources:
  Entry: {Type: T, DependsOn: A}
  A: {Type: T, DependsOn: [B]}
  B: {Type: T, Properties: {P: !Sub '\${A.Arn}'}}`);
  expect(checkTemplate(source).map(({ message }) => message)).toEqual([
    expect.stringContaining('cycle: X needs X (line 1).'),
    expect.stringContaining('cycle: A needs B (line 4), B needs A (line 5).'),
  ]);
});

describe('parameters', () => {
  const resolve = (P, given) =>
    requireParameters(templateFrom({ Parameters: { P }, Resources: { A: { Type: 'T' } } }), given);

  test.each([
    [{ Type: 'Number' }, 'hunter2', 'must be a number.'],
    [{ Type: 'List<Number>', MaxValue: 5 }, '1,6', 'must be at most 5.'],
    [{ Type: 'String', MinLength: 8 }, 'hunter2', 'must have at least 8 characters.'],
    [{ Type: 'String', AllowedValues: [true, false] }, 'yes', 'must be one of true, false.'],
    [
      { Type: 'String', AllowedPattern: 'a|b', ConstraintDescription: 'one letter' },
      'ab',
      'must match a|b: one letter.',
    ],
    [{ Type: 'String' }, 'x'.repeat(4097), 'must be at most 4096 bytes.'],
  ])('%j refuses a bad value', (parameter, value, message) => {
    expect(() => resolve(parameter, { P: value })).toThrow(`Parameters.P ${message}`);
  });

  test('a missing or misspelt one is named', () => {
    expect(() => resolve({ Type: 'String' }, {})).toThrow('--parameter P=VALUE');
    expect(() => resolve({ Type: 'String' }, { p: '' })).toThrow('has no parameter p. Did you mean P?');
  });

  test('a value may be empty or hold "="', () => {
    expect(resolve({ Type: 'String', Default: 'x' }, parseAssignments(['P=']))).toEqual({ P: '' });
    expect(parseAssignments(['P=a=b'])).toEqual({ P: 'a=b' });
    expect(() => parseAssignments(['P'])).toThrow('KEY=VALUE');
  });
});
