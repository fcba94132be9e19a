import { FORWARD, UNDO } from '../../../../../core/engine/claims/claim';
import { isUntouched, liveVersionOf, writesSoFar } from '../../../../../core/engine/rules/inverse';
import { claim, item, object } from '../../../../support/facts';

const at = (metadata) => object({ resourceVersion: '1', ...metadata });

test.each([
  ['a new version of a kind without generations', {}, { resourceVersion: '2' }, false],
  ['a new status', { generation: 1 }, { generation: 1, resourceVersion: '2' }, true],
  ['a new spec', { generation: 1 }, { generation: 2 }, false],
  ['a new label', { generation: 1 }, { generation: 1, labels: { a: 'b' } }, false],
  ['another object of its name', { generation: 1 }, { generation: 1, uid: 'u2' }, false],
])('after a kill, an object with %s', (_, before, now, expected) => {
  expect(isUntouched(item('a', { versionBefore: liveVersionOf(at(before)) }), at(now))).toBe(expected);
});

const KNOWN = { versionBefore: '7', untouched: true };
const UNSURE = { way: 'undo', sure: false } as const;
const inPlace = { fallback: { digest: 'wanted' } };

test.each([
  ['an update after a success', {}, FORWARD, {}],
  ['an update after a failure', { state: 'applying' }, FORWARD, KNOWN],
  ['the undo of an update', inPlace, UNDO, KNOWN],
  ['an undo of several updates', { fallback: { digest: 'between' } }, UNDO, {}],
  ['an undo that is continued', { state: 'applying', digest: 'wanted', direction: UNDO }, UNDO, KNOWN],
  ['what may be a return, to the same content', inPlace, UNSURE, KNOWN],
  ['what may be a repair', inPlace, { ...UNSURE, asksNothingNew: true }, {}],
])('what %s knows of earlier writes', (_, head, direction, expected) => {
  const current = claim([item('a', KNOWN)], head);
  expect(writesSoFar({ current }, 'wanted', direction)(item('a'))).toEqual(expected);
});

test('what may be a return writes other content, and a replacement has not written what it removed', () => {
  const current = claim([item('a', KNOWN)], inPlace);
  expect(writesSoFar({ current }, 'wanted', UNSURE)(item('a', { content: object() }))).toEqual({});
  expect(writesSoFar({ current, reverted: claim([]) }, 'wanted', UNDO)(item('b'))).toEqual({ untouched: true });
});
