import { findPlaceholders, substitute, withParameters } from '../../../../core/objects/placeholders';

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
