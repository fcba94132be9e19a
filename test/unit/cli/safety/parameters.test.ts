import { parametersToRecord, refuseForgottenNoEcho, reusedParameters } from '../../../../cli/safety/parameters';

const plain = { Default: 'a' };
const hidden = { Default: 'a', NoEcho: true };
const today = (value) => ({ state: { parameters: { P: value } }, provenance: {} });
const older = (value, noEcho?) => ({ state: { parameters: { P: value } }, noEcho });

test.each([
  ['a recorded value', { P: plain }, {}, today('b'), { P: 'b' }],
  ['a recorded empty value', { P: {} }, {}, today(''), { P: '' }],
  ['nothing for a parameter that is given', { P: plain }, { P: 'c' }, today('b'), {}],
  ['nothing for a parameter that has left the template', {}, {}, today('b'), {}],
  ['no mask', { P: plain }, {}, today('****'), {}],
  ["no older record's filler for an unused parameter", { P: {} }, {}, older(''), {}],
  ['nothing for a new stack', { P: plain }, {}, undefined, {}],
])('reuses %s', (_, declared, given, record, expected) => {
  expect(reusedParameters(declared, given, record)).toEqual(expected);
});

test.each([
  ['a default', plain, {}, { P: 'a' }],
  ['nothing for a parameter without a value', {}, {}, {}],
  ['a mask for a NoEcho value', hidden, { P: 'b' }, { P: '****' }],
  ['nothing for a NoEcho default', hidden, { P: 'a' }, {}],
])('records %s', (_, P, values, expected) => {
  expect(parametersToRecord({ P }, values)).toEqual(expected);
});

test.each([
  ['is missing', hidden, {}, today('****'), true],
  ['is missing, and no longer NoEcho', plain, {}, today('****'), true],
  ['is given again', hidden, { P: 'b' }, today('****'), false],
  ['was never given', hidden, {}, today(undefined), false],
  ['is in use in an older record', hidden, {}, older('****', ['b']), true],
  ['was the default in an older record', hidden, {}, older('****', ['a']), false],
  ['is beyond what an older record knows', hidden, {}, older('****'), true],
])('a NoEcho value that %s', (_, P, given, record, isRefused) => {
  const check = expect(() => refuseForgottenNoEcho({ Parameters: { P } }, given, record));
  (isRefused ? check : check.not).toThrow('--parameter P=VALUE');
});
