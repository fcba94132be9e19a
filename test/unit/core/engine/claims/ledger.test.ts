import { prunedKeyOf } from '../../../../../core/engine/claims/claim';
import { withMembers } from '../../../../../core/engine/claims/item';
import { Ledger } from '../../../../../core/engine/claims/ledger';
import { claim, item } from '../../../../support/facts';

function recording() {
  const saved = [];
  const store = { save: async (one) => void saved.push(structuredClone(one)), load: async () => undefined };
  const summary = () =>
    saved.map(({ key, state, items }) => `${key} ${state} ${withMembers(items).map(({ address }) => address.name)}`);
  return { ledger: new Ledger(store), saved, summary };
}

const release = (...members) => ({ ...item('app'), members });

test('the id counts from before the claim is stored, as a save may arrive although its answer is lost', async () => {
  const ledger = new Ledger({ save: () => Promise.reject(new Error('no answer')) });
  await expect(ledger.begin(claim([]))).rejects.toThrow('no answer');
  expect(ledger.physicalId).toBe('cfnk8s-1-held');
});

test.each([
  ['a first UID', { origin: 'created' }, { origin: 'created', uid: 'u1' }, 0],
  ['another UID', { origin: 'created', uid: 'u0' }, { origin: 'created', uid: 'u1' }, 1],
  ['an object that has gone', { origin: 'created', uid: 'u0' }, { origin: 'created' }, 1],
  ['another origin', { origin: 'created' }, { origin: 'adopted', uid: 'u1' }, 1],
])('%s takes so many saves', async (_, before, after, saves) => {
  const [{ ledger, saved }, one] = [recording(), item('a', before)];
  await ledger.recordOwnership(claim([one]), one, after);
  expect([one.ownership, saved.length]).toEqual([after, saves]);
});

test('the same members in another order are not saved again', async () => {
  const [{ ledger, summary }, app] = [recording(), release(item('a'), item('b'))];
  await ledger.recordMembers(claim([app]), app, [item('b'), item('a')]);
  await ledger.recordMembers(claim([app]), app, [item('c')]);
  expect(summary()).toEqual(['held applied app,c']);
});

test('a move to a new key puts the overwritten claim back first', async () => {
  const [{ ledger, summary }, app] = [recording(), release()];
  const overwritten = { claim: claim([release(item('data'))]), nextKey: 'next' };
  await ledger.moveToNewKey(claim([app], { state: 'applying', fallback: { overwritten } }), [
    item('data'),
    item('by-hand'),
  ]);
  expect([summary(), ledger.physicalId]).toEqual([
    ['held applied app,data,by-hand', 'next applying app'],
    'cfnk8s-1-next-held',
  ]);
});

test('leaving members are stored aside before their claim forgets them', async () => {
  const { ledger, summary } = recording();
  const one = claim([release(item('a'), item('b', { role: 'leaving' }))]);
  expect([await ledger.setLeavingAside(one), await ledger.setLeavingAside(one)]).toEqual([true, false]);
  await ledger.succeed(one);
  expect(summary()).toEqual([`${prunedKeyOf(one)} releasing b`, 'held applied app,a']);
});
