import { decideDropping } from '../../../../../core/engine/rules/dropping';
import { claim, STACK } from '../../../../support/facts';

const request = { stackId: STACK, logicalId: 'App', id: 'delete', order: '5', startedAt: 1000 };
const head = (key, order, more = {}) => claim([], { key, order, ...more });
const held = head('held', '2');
const created = (more = {}) => head('made', '2', { fromCreate: true, ...more });
const stuck = head('stuck', '1', { state: 'releasing' });
const keys = (heads) => heads.map(({ key }) => key).join();

test.each([
  ['the claim that it names', [held, head('retained', '1')], 'held', ''],
  ['not one that a later request wrote', [head('held', '6')], '', ''],
  [
    'an update that never answered',
    [held, head('next', '3', { replaces: 'held', state: 'applying' })],
    'next,held',
    '',
  ],
  ['not the successor that it cleans up after', [held, head('next', '3', { replaces: 'held' })], 'held', ''],
  ['an unfinished cleanup, if nothing else will', [held, stuck], 'held,stuck', ''],
  ['that only if it can, while the resource lives on', [held, stuck, head('next', '3')], 'held', 'stuck'],
])('a Delete drops %s', (_, own, due, leftovers) => {
  const dropping = decideDropping({ request, id: { key: 'held' }, own, history: [] });
  expect([keys(dropping.due), keys(dropping.leftovers)]).toEqual([due, leftovers]);
});

test.each([
  ['is still running', created({ state: 'applying', digest: 'other' }), [], true],
  ['has just finished', created(), ['2', '5'], true],
  ['had other properties', created({ digest: 'other' }), [], false],
  ['was followed by another request', created(), ['2', '3', '5'], false],
  ['finished long ago', created({ startedAt: -3_600_000 }), [], false],
  ['has been updated', head('made', '2'), [], false],
])('whether a Delete with a made-up id drops a Create that %s', (_, made, history, drops) => {
  expect(decideDropping({ request, digest: 'old', own: [made], history }).due).toEqual(drops ? [made] : []);
});
