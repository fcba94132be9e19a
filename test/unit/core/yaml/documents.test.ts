import fc from 'fast-check';
import { LIMITS } from '../../../../core/contract/limits';
import { parseYamlDocuments } from '../../../../core/yaml/documents';

const read = (text) => parseYamlDocuments(text)[0];

// The expected values are what kubectl 1.34 prints for the same text.
describe('as kubectl reads it', () => {
  test.each([
    ['0440', 288],
    ['0o440', 288],
    ['089', 89],
    ['0x1F', 31],
    ['-0b11', -3],
    ['1_000', 1000],
    ['_1', '_1'],
    ['1e3', 1000],
    ['1e400', '1e400'],
    ['+.5', 0.5],
    ['1.10', 1.1],
    ['-0', 0],
    ['y', true],
    ['ON', true],
    ['No', false],
    ['yEs', 'yEs'],
    ['"yes"', 'yes'],
    ['~', null],
    ['', null],
    ['2024-01-01', '2024-01-01'],
    ['12:30', '12:30'],
    ['=', '='],
    ['<<', '<<'],
    ['!!binary aGk=', 'hi'],
    ['!!str 1', '1'],
    ['!!int "3"', 3],
    ['!custom 12', '12'],
    ['!!set {a}', { a: null }],
    ['{1: a, on: b, 0x10: c, 1.50: d}', { 1: 'a', true: 'b', 16: 'c', 1.5: 'd' }],
    ['{a: 1, a: 2}', { a: 2 }],
    ['{p: 0, <<: {p: 1, q: 2}, q: 5}', { p: 1, q: 5 }],
    ['{<<: [{a: 1}, {a: 2}]}', { a: 1 }],
    ['{"<<": {a: 1}}', { '<<': { a: 1 } }],
    ['|\n  no final line break', 'no final line break\n'],
    ['[\n  1,\n2\n]', [1, 2]],
    ['{a: 1,\n\tb: 2\n}', { a: 1, b: 2 }],
    ['"one\ntwo"', 'one two'],
  ])('x: %j', (text, value) => expect(read(`x: ${text}`)).toEqual({ x: value }));

  test.each([
    ['a BOM and CRLF', '\uFEFFa: |\r\n  x\r\n---\r\nb: 2\r\n'],
    ['empty documents and comments', '# c\n---\n---\na: "x\\n" # c\n--- # c\n\n---\nb: 2\n---'],
    ['files with BOMs, joined', '\uFEFFa: "x\\n"\n---\n\uFEFFb: 2\n'],
    ['JSON objects one after another', '\uFEFF{"a": "x\\n"}{\n\t"b": 2\n}\n'],
    ['JSON objects between separators', '{"a": "x\\n"}\n---\n{\n\t"b": 2\n}'],
  ])('%s', (_, text) => expect(parseYamlDocuments(text)).toEqual([{ a: 'x\n' }, { b: 2 }]));
});

test('text with no content has no documents', () => expect(parseYamlDocuments('# nothing\n')).toEqual([]));

test('JSON reads the same by the fast path and by the YAML parser', () => {
  const scalar = fc.oneof(fc.string({ unit: 'grapheme' }), fc.string(), fc.integer(), fc.boolean());
  fc.assert(
    fc.property(fc.object({ values: [scalar] }), (object) => {
      const json = JSON.stringify(object, null, '\t');
      expect(parseYamlDocuments(json + json)).toEqual([object, object]);
      expect(read(`# not JSON\n${json}`)).toEqual(object);
    }),
    { seed: 1 },
  );
});

test('__proto__ is a key like any other', () => {
  expect(JSON.stringify(read('a: &a {__proto__: {x: 1}}\nb: {<<: *a}'))).toBe(
    '{"a":{"__proto__":{"x":1}},"b":{"__proto__":{"x":1}}}',
  );
});

test('an alias is a copy', () => {
  const { a, b, c } = read('a: &a {list: [1]}\nb: *a\nc: {<<: *a}');
  a.list.push(2);
  expect([b, c]).toEqual([{ list: [1] }, { list: [1] }]);
});

test("a CRD's bounds may be int64's extremes", () => {
  expect(read('maximum: 9223372036854775807')).toEqual({ maximum: 2 ** 63 });
});

describe('refuses, with the line and without the text', () => {
  const levels = (count, body) => Array.from({ length: count }, (_, n) => `a${n + 1}: &a${n + 1} ${body(`*a${n}`)}`);
  test.each([
    ['a: 1\n---\nb: hunter2\n c: : d', /line 4: bad indentation/],
    ['a: 1\nb: *hunter2', /line 2: an alias names no/],
    ['a: &hunter2 [*hunter2]', /line 1: an alias names no/],
    ['a: !hunter2!x b', /line 1: undeclared tag handle/],
    ['a: !!int hunter2', /line 1: a value does not fit its tag/],
    ['a: {{hunter2}}', /line 1: a key is .* starts with \{\{ in quotes/],
    ['a: "hunter2\nb: 1\nc: 2', /still open at line 2/],
    ['a: .inf', /line 1: JSON has no infinity/],
    ['a: {<<: hunter2}', /<< takes a mapping/],
    ['a: 9007199254740993', /line 1: an integer beyond/],
    ['{"a": 1}\n{"a":\n 9007199254740993}', /line 3: an integer beyond/],
    ['{"a": "hunter2",, }', /line 1/],
  ])('%j', (text, message) => {
    expect(() => read(text)).toThrow(message);
    expect(() => read(text)).not.toThrow(/hunter2/);
  });

  test('an alias bomb', () => {
    const bomb = ['a0: &a0 []', ...levels(12, (alias) => `[${Array(9).fill(alias)}]`)].join('\n');
    expect(() => read(bomb)).toThrow(/With its aliases expanded, .* the limit of 64 MiB/);
  });

  test.each([
    ['JSON', '['.repeat(50_000) + ']'.repeat(50_000)],
    ['YAML', `a: ${'['.repeat(50_000)}`],
    ['aliases', ['a0: &a0 []', ...levels(LIMITS.nestingDepth, (alias) => `[${alias}]`)].join('\n')],
  ])('deep nesting through %s', (_, text) => expect(() => read(text)).toThrow(/nesting is deeper/));

  test('nesting only past the limit', () => {
    const nested = (depth) => `${'- '.repeat(depth)}x`;
    expect(read(nested(LIMITS.nestingDepth)).flat(Infinity)).toEqual(['x']);
    expect(() => read(nested(LIMITS.nestingDepth + 1))).toThrow(/nesting is deeper/);
  });

  test('oversized text', () => expect(() => read('#'.repeat(LIMITS.manifestBytes + 1))).toThrow(/larger than/));
});
