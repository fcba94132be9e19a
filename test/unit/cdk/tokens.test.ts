import {
  Aws,
  CfnCondition,
  CfnJson,
  CfnDynamicReference,
  CfnParameter,
  Fn,
  Lazy,
  SecretValue,
  Stack,
  Token,
} from 'aws-cdk-lib';
import { Key } from 'aws-cdk-lib/aws-kms';
import { Secret } from 'aws-cdk-lib/aws-secretsmanager';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { StringParameter } from 'aws-cdk-lib/aws-ssm';
import fc from 'fast-check';
import * as s from './synth';
import { K8sDeployment, K8sHelmRelease, K8sManifest, K8sSecret, SecretSource } from '../../../cdk/index';
import { Encoder } from '../../../cdk/core/encoder';
import { inLines, toJsonText } from '../../../cdk/core/json-text';
import { plain } from '../../../cdk/core/plain';
import { withParameters } from '../../../core/secrets/placeholders';
import { parseYamlDocuments } from '../../../core/yaml/documents';

const { cluster } = s;
let stack;
beforeEach(() => (stack = s.newStack('Test', s.ENV)));

const holding = (data, scope = stack) =>
  new K8sManifest(scope, 'm', { name: 'm', cluster, manifest: s.configMap('c', data) });
const text = (id = 'P') => new CfnParameter(stack, id).valueAsString;

test('any JSON value arrives unchanged, as ASCII', () => {
  const encoder = new Encoder(stack);
  fc.assert(
    fc.property(fc.json({ stringUnit: 'binary' }), (json) => {
      const sent = toJsonText(encoder.encode(plain({ value: JSON.parse(json) })));
      expect(sent).toMatch(/^[ -~]*$/);
      expect(inLines(sent)['Fn::Join']?.[1].join('') ?? sent).toBe(sent);
      expect(JSON.stringify(JSON.parse(sent).value)).toBe(JSON.stringify(JSON.parse(json)));
    }),
    { seed: 6, numRuns: 200 },
  );
});

test('deploy-time text travels beside the JSON, once for each value', () => {
  const value = text();
  const ssm = new CfnDynamicReference('ssm', `/app/${value}`).toString();
  const manifest = holding({ a: value, b: `"${value}"\n`, c: ssm, d: '{{resolve:ssm:/x}}!', e: { Ref: 'main' } });
  expect(s.objectOf(manifest).data).toEqual({
    a: '{{parameter:cdk1}}',
    b: '"{{parameter:cdk1}}"\n',
    c: '{{parameter:cdk2}}',
    d: '{{parameter:cdk3}}!',
    e: { Ref: 'main' },
  });
  expect(s.propertiesOf(manifest).Parameters).toEqual({
    cdk1: { Ref: 'P' },
    cdk2: { 'Fn::Join': ['', ['{{resolve:ssm:/app/', { Ref: 'P' }, '}}']] },
    cdk3: '{{resolve:ssm:/x}}',
  });
});

test('a deploy-time number is joined in without quotes, and is text where text was asked for', () => {
  const count = new CfnParameter(stack, 'N', { type: 'Number' }).valueAsNumber;
  const containers = [{ image: 'a', args: [`${count}`, `--n=${count}`] }];
  const web = new K8sDeployment(stack, 'web', { name: 'web', cluster, replicas: count, containers });
  const { spec } = JSON.parse(s.receivedBy(web, { N: '7' }).Objects[0].content);
  expect(spec.replicas).toBe(7);
  expect(spec.template.spec.containers[0].args).toEqual(['{{parameter:cdk1}}', '--n={{parameter:cdk1}}']);
  expect(s.propertiesOf(web).Parameters).toEqual({ cdk1: { Ref: 'N' } });
});

test('lazy values are read at synth, with their types', () => {
  const later = { text: 'early' };
  const value = text();
  const manifest = holding({
    text: Lazy.string({ produce: () => later.text }),
    number: Lazy.number({ produce: () => 3 }),
    list: Lazy.list({ produce: () => ['a', value] }),
    any: Lazy.any({ produce: () => ({ on: true, nothing: null, inner: { Ref: 'P' } }) }),
    absent: Lazy.string({ produce: () => undefined }),
    [Lazy.string({ produce: () => 'key' })]: 'v',
  });
  later.text = 'say "late"';
  expect(s.objectOf(manifest).data).toEqual({
    text: 'say "late"',
    number: 3,
    list: ['a', '{{parameter:cdk1}}'],
    any: { on: true, nothing: null, inner: '{{parameter:cdk2}}' },
    key: 'v',
  });
});

test('a token in YAML text stays inside its value', () => {
  const manifest = `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\ndata:\n  url: https://${text()}/\n`;
  const construct = new K8sManifest(stack, 'm', { name: 'm', cluster, manifest });
  expect(s.objectOf(construct).data).toEqual({ url: 'https://{{parameter:cdk1}}/' });
});

test("another stack's value is imported, even from inside a lazy value", () => {
  const topic = new Topic(new Stack(stack.node.scope, 'Other', s.ENV), 'Topic');
  const manifest = holding({ arn: Lazy.any({ produce: () => [topic.topicArn] }) });
  expect(s.propertiesOf(manifest).Parameters).toEqual({
    cdk1: { 'Fn::ImportValue': expect.stringMatching(/^Other:/) },
  });
});

test('secrets travel as references, and exactly those reads are granted', () => {
  const key = Key.fromKeyArn(stack, 'Key', 'arn:aws:kms:eu-west-1:111122223333:key/1');
  const owned = new Secret(stack, 'Owned');
  const named = Secret.fromSecretNameV2(stack, 'Named', 'db');
  const parameter = StringParameter.fromSecureStringParameterAttributes(stack, 'P', {
    parameterName: '/token',
    encryptionKey: key,
  });
  const password = SecretSource.fromSecretsManager(owned, 'password');
  const secret = new K8sSecret(stack, 's', {
    name: 's',
    cluster,
    secrets: { Named: SecretSource.fromSecretsManager(named) },
    stringData: { password, url: `pg://u:${password}@h`, token: SecretSource.fromSsmParameter(parameter) },
  });
  const [ownedArn, parameterArn] = [{ Ref: s.logicalId(owned) }, s.arn('ssm:eu-west-1:111122223333:parameter/token')];
  expect(s.objectOf(secret).stringData).toEqual({
    password: '{{secret:cdk1}}',
    url: 'pg://u:{{secret:cdk1}}@h',
    token: '{{secret:cdk2}}',
  });
  expect(s.propertiesOf(secret).Secrets).toEqual({
    Named: { SecretId: s.arn('secretsmanager:eu-west-1:111122223333:secret:db') },
    cdk1: { SecretId: ownedArn, JsonKey: 'password' },
    cdk2: { Parameter: parameterArn },
  });
  expect(s.resourcesAllowed(secret, 'secretsmanager:GetSecretValue')).toEqual([
    s.arn('secretsmanager:eu-west-1:111122223333:secret:db-??????'),
    ownedArn,
  ]);
  expect(s.resourcesAllowed(secret, 'ssm:GetParameter')).toEqual([parameterArn]);
  expect(s.resourcesAllowed(secret, 'kms:Decrypt')).toEqual([key.keyArn]);
});

describe('at deployment', () => {
  let isOn;
  const choice = (yes, no) => Fn.conditionIf(isOn.logicalId, yes, no);
  const list = () => new CfnParameter(stack, 'L', { type: 'CommaDelimitedList' }).valueAsList;
  const number = () => new CfnParameter(stack, 'N', { type: 'Number' }).valueAsNumber;
  const P = 'a", "b';
  beforeEach(() => (isOn = new CfnCondition(stack, 'IsOn', { expression: Fn.conditionEquals(text('On'), 'yes') })));

  function arriving(construct, textOf) {
    return ['yes', 'no'].map((On) => {
      const given = Object.entries({ On, P, N: '7', L: 'x,y"' }).filter(([name]) => stack.node.tryFindChild(name));
      const properties = s.receivedBy(construct, Object.fromEntries(given));
      return withParameters(parseYamlDocuments(textOf(properties))[0], properties.Parameters ?? {});
    });
  }

  test.each(
    [
      ['no value', () => ({ a: Aws.NO_VALUE, b: [Aws.NO_VALUE, 1], c: `x${Aws.NO_VALUE}` }), { b: [1], c: 'x' }],
      ['a list', () => ({ a: list() }), { a: ['x', 'y"'] }],
      ['a split', () => ({ a: Fn.split(',', text()) }), { a: ['a"', ' "b'] }],
      ['a key', () => ({ [`k/${text()}`]: 1 }), { [`k/${P}`]: 1 }],
      ['a condition', () => ({ a: isOn }), { a: true }, { a: false }],
      ['a chosen boolean', () => ({ a: choice(true, false) }), { a: true }, { a: false }],
      ['a chosen number', () => ({ a: Token.asNumber(choice(number(), 1.5)) }), { a: 7 }, { a: 1.5 }],
      ['chosen text', () => ({ a: choice(text(), '007') }), { a: P }, { a: '007' }],
      ['a chosen list', () => ({ a: choice(list(), [1, text()]) }), { a: ['x', 'y"'] }, { a: [1, P] }],
      ['a chosen mapping', () => ({ a: choice({ b: text(), c: null }, {}) }), { a: { b: P, c: null } }, { a: {} }],
      ['a choice in a choice', () => ({ a: choice(choice(1, 2), choice(3, Aws.NO_VALUE)) }), { a: 1 }, {}],
      ['a choice in text', () => ({ a: `=${choice(1, Aws.NO_VALUE)}` }), { a: '=1' }, { a: '=' }],
      [
        'optional members',
        () => ({ a: choice('é', Aws.NO_VALUE), b: [choice(Aws.NO_VALUE, 1), 2, choice(3, Aws.NO_VALUE)] }),
        { a: 'é', b: [2, 3] },
        { b: [1, 2] },
      ],
    ].map(([name, values, whenOn, whenOff = whenOn]) => [name, values, [whenOn, whenOff]]),
  )('%s arrives with its value and type', (_, values, expected) => {
    const release = new K8sHelmRelease(stack, 'r', { name: 'r', cluster, chart: 'oci://a.test/a', values: values() });
    expect(arriving(release, ({ Values }) => Values[0])).toEqual(expected);
  });

  test('a choice is text where Kubernetes takes only text', () => {
    const env = [{ name: 'A', value: choice(1, true) }, choice({ name: 'B' }, Aws.NO_VALUE)];
    const web = new K8sDeployment(stack, 'web', {
      name: 'web',
      cluster,
      paused: isOn,
      containers: [{ image: 'a', env }],
    });
    const specs = arriving(web, ({ Objects }) => Objects[0].content).map(({ spec }) => spec);
    expect(specs.map(({ paused, template }) => [paused, template.spec.containers[0].env])).toEqual([
      [true, [{ name: 'A', value: '1' }, { name: 'B' }]],
      [false, [{ name: 'A', value: 'true' }]],
    ]);
  });

  test("a branch's values are asked for only if it is taken", () => {
    const manifest = holding({ a: choice([new Topic(stack, 'T').topicArn], []) });
    expect(s.propertiesOf(manifest).Parameters.cdk1).toEqual({ 'Fn::If': ['IsOn', { Ref: expect.any(String) }, ''] });
  });

  test("a choice can be a construct's own option", () => {
    const options = { wait: choice(true, false), retain: choice(true, false), parameters: { A: choice('a', 'b') } };
    const manifest = new K8sManifest(stack, 'm', { name: 'm', cluster, manifest: s.configMap('c'), ...options });
    expect(s.receivedBy(manifest, { On: 'no' })).toMatchObject({
      Wait: 'false',
      Objects: [{ retain: 'false' }],
      Parameters: { A: 'b' },
    });
  });

  test('a declared parameter cannot be absent', () => {
    const parameters = { A: choice('a', Aws.NO_VALUE).toString() };
    const manifest = new K8sManifest(stack, 'm', { name: 'm', cluster, manifest: s.configMap('c'), parameters });
    expect(() => s.propertiesOf(manifest)).toThrow('parameters.A can be Aws.NO_VALUE');
  });
});

test('a secret is escaped for where it stands, and read once', () => {
  const password = SecretSource.fromSecretsManager(new Secret(stack, 'S'), undefined, { versionStage: 'AWSPENDING' });
  const data = { a: JSON.stringify({ password }), b: `u:${password.urlEncoded}`, c: password.base64Encoded };
  const manifest = [s.configMap('c', data), JSON.stringify(s.configMap('d', { password }))];
  const construct = new K8sManifest(stack, 'm', { name: 'm', cluster, manifest });
  expect(s.objectOf(construct).items.map((item) => item.data)).toEqual([
    { a: '{"password":"{{secret:cdk1|json}}"}', b: 'u:{{secret:cdk1|url}}', c: '{{secret:cdk1|base64}}' },
    { password: '{{secret:cdk1}}' },
  ]);
  expect(s.propertiesOf(construct).Secrets).toEqual({
    cdk1: { SecretId: expect.anything(), VersionStage: 'AWSPENDING' },
  });
});

const circular = () => {
  const loop = {};
  return Object.assign(loop, { loop });
};

test.each([
  ['a SecretValue', () => ({ a: SecretValue.unsafePlainText('x') }), 'ConfigMap c: data.a is a SecretValue'],
  ['an unwrapped one', () => ({ a: new Secret(stack, 'S').secretValue.unsafeUnwrap() }), 'Use SecretSource'],
  ['a dynamic reference', () => ({ a: '{{resolve:ssm-secure:/x}}' }), 'Use SecretSource'],
  ['a list in a list', () => ({ a: ['x', ...Fn.split(',', text())] }), 'data.a[1] holds a token'],
  ['a list as text', () => ({ a: `${Fn.split(',', text())}` }), 'data.a holds a token'],
  ['a secret in a key', () => ({ [`${secretSource()}`]: 'a' }), 'data has a SecretSource in a key'],
  ['a secret in a URL', () => ({ a: encodeURIComponent(secretSource()) }), 'data.a holds a token or SecretSource'],
  ...['', 'u', 'u:'].map((user) => [
    `a secret in base64 after '${user}'`,
    () => ({ a: btoa(user + secretSource()) }),
    'data.a holds a token or SecretSource',
  ]),
  ['a token in lower case', () => ({ a: text().toLowerCase() }), 'data.a holds a token'],
  ['an undeclared secret', () => ({ a: '{{secret:cdk1|url}}', b: secretSource() }), '{{secret:cdk1}} is not declared'],
  ['an undeclared parameter', () => ({ a: text(), b: '{{parameter:cdk1}}' }), '{{parameter:cdk1}} is not declared'],
  ['a comparison', () => ({ a: Fn.conditionEquals(text(), 'x') }), 'data.a is Fn::Equals'],
  ['a CfnJson', () => ({ a: new CfnJson(stack, 'J', { value: {} }) }), 'data.a is a CfnJson'],
  ['a mapping inside text', () => ({ a: `x${Fn.conditionIf('C', {}, 1)}` }), 'in the middle of text'],
  ['a secret in a function', () => ({ a: Fn.base64(`${secretSource()}`) }), 'A SecretSource was given to something'],
  ['an object that contains itself', circular, 'deeper than the limit of 128 levels'],
  ['too much for an event', () => ({ a: 'x'.repeat(600_000), n: Token.asNumber(Fn.ref('N')) }), 'can deliver 516096'],
])('%s is refused', (_, data, message) => {
  expect(() => s.propertiesOf(holding(data()))).toThrow(message);
});

function secretSource() {
  return SecretSource.fromSecretsManager(new Secret(stack, 'S'));
}

test('the function is told which values come from a NoEcho parameter', () => {
  const [hidden, open] = [true, false].map((noEcho) => new CfnParameter(stack, `P${noEcho}`, { noEcho }).valueAsString);
  const release = (id, values) => new K8sHelmRelease(stack, id, { cluster, name: id, chart: 'oci://a.io/b:1', values });
  const [a, b] = [release('a', { url: `pg://${open}:${hidden}@db`, again: hidden }), release('b', { user: open })];
  expect([a, b].map((one) => s.propertiesOf(one).NoEcho)).toEqual([[{ Ref: 'Ptrue' }], undefined]);
});
