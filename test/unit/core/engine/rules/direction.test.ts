import { UNDO } from '../../../../../core/engine/claims/claim';
import { decideDirection } from '../../../../../core/engine/rules/direction';
import { claim } from '../../../../support/facts';

const holding = (digest, state, more = {}) => ({ current: claim([], { digest, state, ...more }) });
const after = (digest) => ({ fallback: { digest, sources: new Map() } });
const decide = (facts, status?) =>
  decideDirection({ digest: 'A', isCreate: false, isReverse: false, ...facts }, status);

test.each([
  ['a Create', { isCreate: true }, 'forward'],
  ['new properties', holding('B', 'applied', after('C')), 'forward'],
  [
    'the retry of an update that failed and was undone',
    holding('B', 'applied', { ...after('B'), direction: UNDO }),
    'forward',
  ],
  ['a second delivery of an update', { begun: claim([]) }, 'forward'],
  ['a second delivery of an undo', { begun: claim([], { direction: UNDO }) }, 'undo'],
])('%s needs no call', (_, facts, way) => {
  expect(decide(facts)).toMatchObject({ way, sure: true });
  expect(decide(facts).mayAsk).toBeUndefined();
});

describe.each([
  // The request has the properties A. What is presumed where the stack cannot be asked, and whether that is sure.
  ['B failed', holding('B', 'applying', after('A')), 'undo', true],
  ['B replaced A, which is still there', { ...holding('B', 'applied'), isReverse: true }, 'undo', true],
  ['B succeeded', holding('B', 'applied', after('A')), 'undo', false],
  ['A succeeded and was undone', holding('B', 'applied', { ...after('A'), direction: UNDO }), 'forward', false],
  ['A failed, with rollback off', holding('A', 'applying', after('B')), 'forward', true],
  ['an undo to A failed', holding('A', 'applying', { ...after('A'), direction: UNDO }), 'undo', true],
  ['B and then C succeeded', holding('C', 'applied', { fallback: { digest: 'B', earlier: ['A'] } }), 'forward', true],
  ['the claim was lost', {}, 'forward', false],
])('after %s', (_, facts, way, sure) => {
  test('the events alone give a presumption', () => expect(decide(facts)).toMatchObject({ way, sure, mayAsk: true }));

  test("the stack's status decides", () => {
    expect(decide(facts, { rollingBack: true })).toMatchObject({ way: 'undo', sure: true });
    expect(decide(facts, { rollingBack: false })).toMatchObject({ way: 'forward', sure: true });
  });
});
