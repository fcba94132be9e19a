import { versionsOfLeft } from '../../../../../core/engine/apply/dropped-members';
import { FORWARD } from '../../../../../core/engine/claims/claim';
import { holdingsIn } from '../../../../../core/engine/claims/holdings';
import { HELM_RELEASE } from '../../../../../core/objects/helm-release';
import { identity } from '../../../../../core/objects/identity';
import { claim, item, object } from '../../../../support/facts';

const member = (release, progress = {}) =>
  item('data', { memberOf: { ...HELM_RELEASE, name: release, namespace: 'shop' }, ...progress });

test.each([
  ['nobody else lists', {}, [], ['7']],
  ['an earlier claim of its release lists', {}, [member('app')], ['7']],
  ['a failed update has written', { versionBefore: '3' }, [], ['3']],
  ['a manifest lists', {}, [item('data')], []],
  ['another release lists', {}, [member('other')], []],
])('the version kept of a member that is left for the cleanup, and that %s', (_, progress, others, expected) => {
  const left = member('app', progress);
  const live = new Map([[identity(left.address), object({ resourceVersion: '7' })]]);
  const gate = { holdingsOf: holdingsIn([claim(others)]) };
  expect(Object.values(versionsOfLeft({ direction: FORWARD }, { forCleanup: [left] }, live, gate))).toEqual(expected);
});
