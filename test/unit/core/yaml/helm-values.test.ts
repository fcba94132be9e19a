import { mergeHelmValues } from '../../../../core/yaml/helm-values';

test.each([
  ['no layers give no values', [], {}],
  ['mappings merge at any depth', [{ a: { b: { c: 1 } } }, { a: { b: { d: 2 } } }], { a: { b: { c: 1, d: 2 } } }],
  ['the last layer wins', [{ a: 1 }, { a: 2 }, { a: 3 }], { a: 3 }],
  ['a list is replaced', [{ a: [{ name: 'x' }] }, { a: [{ name: 'y' }] }], { a: [{ name: 'y' }] }],
  ['a null stays', [{ a: { b: 1 } }, { a: null }], { a: null }],
  ['what a scalar replaced does not come back', [{ a: { b: 1 } }, { a: 0 }, { a: { c: 2 } }], { a: { c: 2 } }],
])('%s', (_, layers, expected) => {
  const before = JSON.stringify(layers);
  expect(mergeHelmValues(layers)).toEqual(expected);
  expect(JSON.stringify(layers)).toBe(before);
});

test('__proto__ is a key like any other', () => {
  const layers = JSON.parse('[{"__proto__":{"a":1}},{"__proto__":{"b":2}}]');
  expect(JSON.stringify(mergeHelmValues(layers))).toBe('{"__proto__":{"a":1,"b":2}}');
});
