import {
  findNearPlaceholder,
  findPlaceholders,
  secretsFilledInto,
  substitute,
  withParameters,
} from '../../../../core/secrets/placeholders';

const value = { '{{secret:Key}}': ['{{secret:db.pass-1}}@{{output:Host}}', '{{ .Values.x }} ${y} {{secret:}}', 1] };

test('finds names in string values only', () => {
  expect(findPlaceholders(value)).toEqual({ secrets: new Set(['db.pass-1']), outputs: new Set(['Host']) });
});

test('substitutes in one pass, literally, in a copy', () => {
  const before = JSON.stringify(value);
  expect(substitute(value, (kind, name) => (kind === 'secret' ? '$&"\n{{output:Host}}' : name))).toEqual({
    '{{secret:Key}}': ['$&"\n{{output:Host}}@Host', '{{ .Values.x }} ${y} {{secret:}}', 1],
  });
  expect(JSON.stringify(value)).toBe(before);
});

test.each([
  ['secretsmanager', /^data\.a holds .*SecretId.*\{\{secret:Password\}\}/],
  ['ssm-secure', /^data\.a holds .*Parameter/],
])('refuses an unresolved %s reference', (service, message) => {
  expect(() => findPlaceholders({ data: { a: `x{{resolve:${service}:name}}` } })).toThrow(message);
});

test('a parameter is filled in beside placeholders, and a misspelt one is refused', () => {
  const given = { a: '{{secret:S}}{{parameter:Name}}' };
  expect(withParameters(given, { Name: '{{x}}' })).toEqual({ a: '{{secret:S}}{{x}}' });
  expect(withParameters(given, {})).toEqual(given);
  expect(() => withParameters(given, { name: '' })).toThrow(/^a uses parameter Name, .* Did you mean name\?/);
});

test.each([
  ['{{parameter:A}}', { A: '{{secret:S}}' }],
  ['{{secret:S}} {{parameter:A}}', { A: '{{secret:S}}' }],
  ['{{parameter:A}}{{parameter:B}}', { A: '{{out', B: 'put:S}}' }],
  ['{{secret:{{parameter:A}}}}', { A: 'S' }],
  ['{{secret{{parameter:A}}:S}}', { A: '' }],
])('parameters may not form a placeholder in %s', (text, parameters) => {
  expect(() => withParameters({ text }, parameters)).toThrow(/would put a .* placeholder into text/);
});

test.each([
  ['json', String.raw`a\"b/c@ é'\n`],
  ['url', 'a%22b%2Fc%40%20%C3%A9%27%0A'],
  ['base64', 'YSJiL2NAIMOpJwo='],
])('the filter %s works on every kind of placeholder', (filter, expected) => {
  const given = `a"b/c@ é'\n`;
  const texts = ['secret', 'output', 'parameter'].map((kind) => `<{{${kind}:X|${filter}}}>`);
  expect(findPlaceholders(texts)).toEqual({ secrets: new Set('X'), outputs: new Set('X') });
  expect(substitute(withParameters(texts, { X: given }), () => given)).toEqual(Array(3).fill(`<${expected}>`));
});

test('a placeholder without a value stays, as in a claim from before there were filters', () => {
  expect(substitute('{{secret:P|json}}', () => undefined)).toBe('{{secret:P|json}}');
});

describe('text that is nearly a placeholder', () => {
  const declared = { Secrets: { P: {} }, Outputs: { O: {} }, Parameters: { A: '' } };
  const check = (text) => findNearPlaceholder({ a: text }, declared)?.message;

  test.each([
    '{{ secret:P }}',
    '{{secret: P}}',
    '{{ parameter:A }}',
    '{{Secret:P}}',
    '{{secrets:P}}',
    '{{secret:P}',
    '{{secret:P|yaml}}',
    '{{secret:P | json}}',
    '{{secret:P|json|url}}',
    '{{secret:P}} {{- output:O -}}',
  ])('%s is refused', (text) =>
    expect(check(text)).toMatch(/^a has a malformed placeholder of (secret P|output O|parameter A)/),
  );

  test.each([
    '{{secret:P}} {{output:O|url}}',
    '{{ secret:Other }}',
    '{{ output:P }}',
    '{{ with secret "P" }}{{ .Data.P | toJson }}{{ end }}',
    '${{ secrets.P }}',
    '{{ $secret := P }}',
    '{secret:P}',
  ])('%s passes', (text) => expect(check(text)).toBeUndefined());
});

test.each([
  ['{{secret:P}}', 'old', 'old'],
  ['pg://u:{{secret:P|url}}@db', 'pg://u:old@db', 'old'],
  ['pg://u:{{secret:P}}@db', 'other', 'other'],
  ['{{output:Host}}', 'host', undefined],
])('the secret part of %s in %s', (written, filled, part) =>
  expect(secretsFilledInto({ a: written }, { a: filled })[0]).toBe(part),
);

describe('parameters that are lists, or in keys', () => {
  const parameters = { L: ['a', 'b"'], K: 'key', Bad: ['{{secret:S}}'] };

  test('are filled in', () => {
    const value = { 'x/{{parameter:K}}': { list: '{{parameter:L}}' }, '{{ .Go }}': 1 };
    expect(withParameters(value, parameters)).toEqual({ 'x/key': { list: ['a', 'b"'] }, '{{ .Go }}': 1 });
  });

  test.each([
    [{ a: 'x{{parameter:L}}' }, 'a uses parameter L as text, but it is a list'],
    [{ a: '{{parameter:L|url}}' }, 'but it is a list'],
    [{ a: { '{{parameter:L}}': 1 } }, 'but it is a list'],
    [{ a: '{{parameter:Bad}}' }, 'parameter Bad would put a {{secret:...}}'],
    [{ a: { key: 1, '{{parameter:K}}': 2 } }, 'a has a key twice'],
  ])('refuse %j', (value, message) => {
    expect(() => withParameters(value, parameters)).toThrow(message);
  });
});
