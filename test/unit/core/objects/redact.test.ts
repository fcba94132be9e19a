import fc from 'fast-check';
import { Redactor } from '../../../../core/objects/redact';

function redact(secrets, text) {
  const redactor = new Redactor();
  secrets.forEach((secret) => redactor.add(secret));
  return redactor.redact(text);
}

const base64 = (text) => Buffer.from(text).toString('base64');
const quoted = (text) => JSON.stringify(text).slice(1, -1);
const secret = 'p"a ss<\\\n\x01wörd!';

test.each([
  ['plain', secret],
  ['base64', base64(secret)],
  ['JSON', quoted(secret)],
  ['JSON twice', quoted(quoted(secret))],
  ["Go's JSON", String.raw`p\"a ss\u003c\\\n\u0001wörd!`],
  ["Go's %q", String.raw`p\"a ss<\\\n\x01wörd!`],
  ['a URL', encodeURIComponent(secret)],
  ['a form', new URLSearchParams({ a: secret }).toString().slice(2)],
])('hides a secret in %s', (_, form) => expect(redact([secret], `got «${form}».`)).toBe('got «[redacted]».'));

test('hides a secret anywhere inside longer base64', () => {
  fc.assert(
    fc.property(fc.string(), fc.stringMatching(/^[!-~]{8,40}$/), fc.string(), (before, value, after) => {
      const encoded = base64(before + value + after);
      const shown = redact([value], encoded).replaceAll('[redacted]', '');
      expect(encoded.length - shown.length).toBeGreaterThanOrEqual(Math.floor((value.length * 4) / 3) - 1);
    }),
    { seed: 1 },
  );
});

test('hides the long lines of a multi-line secret', () => {
  expect(redact(['{\r\n  MIIEvQIBADANBgkq\r\n}'], '{ near MIIEvQIBADANBgkq }')).toBe('{ near [redacted] }');
});

test('secrets that overlap leave no remainder', () => {
  expect(redact(['abcdefgh', 'efghijkl'], '<abcdefghijkl>')).toBe('<[redacted]>');
});

test('a very short secret is hidden only where it stands alone', () => {
  expect(redact(['e', '', ' '], 'Secret web: invalid value "e"')).toBe('Secret web: invalid value "[redacted]"');
});
