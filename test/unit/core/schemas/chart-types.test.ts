import { mergeValues } from '../../../../core/helm/chart/values';
import { withChartTypes } from '../../../../core/schemas/chart-types';
import { guessTypes } from '../../../../core/schemas/retype';

const chart = (schema, usual, subcharts = {}) => ({
  schema: schema && { properties: { v: schema }, $defs: { count: { type: 'integer' } } },
  defaults: { v: usual },
  subcharts: new Map(Object.entries(subcharts)),
});

// The text, the schema and the default; then what a mapping's scalar and what a parameter becomes.
test.each([
  ['3', undefined, undefined, 3, '3'],
  ['false', undefined, null, false, 'false'],
  ['0.5', undefined, undefined, '0.5', '0.5'],
  ['false', undefined, true, false, false],
  ['false', undefined, 'auto', 'false', 'false'],
  ['false', undefined, '', false, 'false'],
  ['20250131', undefined, 'latest', '20250131', '20250131'],
  ['20250131', undefined, '', '20250131', '20250131'],
  ['3', undefined, 1, 3, 3],
  ['0.5', undefined, 1, 0.5, 0.5],
  ['999999', undefined, 1, 999999, 999999],
  ['1000000', undefined, 1, 1000000, '1000000'],
  ['0.00001', undefined, 1, 0.00001, '0.00001'],
  ['12345678', undefined, undefined, '12345678', '12345678'],
  ['12345678', undefined, null, '12345678', '12345678'],
  ['12345678', { type: 'integer' }, undefined, 12345678, 12345678],
  ['1.10', undefined, 1.2, '1.10', '1.10'],
  ['007', undefined, 1, '007', '007'],
  ['3', { type: 'string' }, 1, '3', '3'],
  ['3', { type: ['integer', 'null'] }, '', 3, 3],
  ['3', { $ref: '#/$defs/count' }, undefined, 3, 3],
  ['3', { enum: ['3', '4'] }, undefined, '3', '3'],
  ['3', { type: ['integer', 'string'] }, '50%', '3', '3'],
  ['3', { anyOf: [{ type: 'integer' }, { type: 'string' }] }, 1, 3, 3],
  ['true', { type: 'boolean' }, undefined, true, true],
  ['12345678901234567890', { type: 'integer' }, 1, '12345678901234567890', '12345678901234567890'],
])('%j under %j with the default %j', (text, schema, usual, asScalar, asParameter) => {
  const typed = (values, open) =>
    withChartTypes(values, { scalars: [], parameters: [], ...open }, chart(schema, usual));
  expect(typed(guessTypes({ v: text }).value, { scalars: [['v']] }).values).toEqual({ v: asScalar });
  expect(typed({ v: text }, { parameters: [['v']] }).values).toEqual({ v: asParameter });
  expect(typed({ v: text }, {}).values).toEqual({ v: text });
});

test('subcharts, globals and lists have a say, and what is left is reported as a guess', () => {
  const cache = { defaults: { v: 'text', global: { g: 'text' } }, subcharts: new Map() };
  const values = { cache: { v: 1 }, global: { g: 2 }, v: [{ id: 3 }, { id: 4 }], other: 5 };
  const scalars = [['cache', 'v'], ['global', 'g'], ['v', 0, 'id'], ['v', 1, 'id'], ['other']];
  expect(withChartTypes(values, { scalars, parameters: [] }, chart(undefined, [{ id: 'a' }], { cache }))).toEqual({
    values: { cache: { v: '1' }, global: { g: '2' }, v: [{ id: '3' }, { id: '4' }], other: 5 },
    guesses: [{ path: 'other', type: 'number', isParameter: false }],
    surprises: [],
  });
});

// The text and its word, the schema and the default; then what the chart gets, and what is said of that.
test.each([
  ['3', 'quoted', undefined, 1, '3'],
  ['3', 'quoted', { type: 'integer' }, 1, 3],
  ['3', 'quoted', { type: ['integer', 'string'] }, 1, '3'],
  ['false', 'quoted', undefined, true, 'false', /takes for true/],
  ['3', 'unquoted', undefined, 'latest', 3],
  ['1.10', 'unquoted', undefined, 'latest', 1.1, /Quote it/],
  ['1.10', 'unquoted', { type: 'string' }, undefined, '1.10'],
  ['off', 'unquoted', undefined, undefined, false],
  ['off', 'unquoted', { enum: ['on', 'off'] }, undefined, 'off'],
  ['null', 'unquoted', { type: 'string' }, 'a', null],
  ['12345678901234567890', 'unquoted', undefined, undefined, '12345678901234567890'],
  ['12345678', 'text', undefined, undefined, '12345678'],
  ['12345678', 'text', undefined, 0, '12345678'],
  ['3', 'text', undefined, 1, 3],
  ['false', 'text', undefined, true, false],
  ['false', 'text', undefined, '', 'false', /takes for true/],
  ['12345678', 'number', undefined, undefined, 12345678],
  ['1.10', 'number', undefined, 'latest', '1.10'],
  ['false', 'boolean', undefined, undefined, false],
] as const)('%j, which is %s, under %j with the default %j', (...row) => {
  const [text, Types, schema, usual, expected, remark] = row;
  const { values, open } = mergeValues({ Values: { v: text }, Types, Parameters: {} });
  expect(withChartTypes(values, open ?? { scalars: [], parameters: [] }, chart(schema, usual))).toMatchObject({
    values: { v: expected },
    surprises: remark ? [{ message: expect.stringMatching(remark) }] : [],
  });
});
