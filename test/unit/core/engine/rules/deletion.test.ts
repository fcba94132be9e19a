import { decideDeletion } from '../../../../../core/engine/rules/deletion';

const unwanted = { origin: 'created', retained: false, stillUsed: false, holdsClaims: false } as const;

test.each([
  ['the stack created, and nothing wants', {}, 'delete', 'created it'],
  ['has been replaced', { origin: undefined }, 'keep', 'not the object'],
  ['another resource lists', { heir: 'resource B' }, 'hand over', 'resource B wants it'],
  ['is retained', { retained: true }, 'keep', 'retained'],
  ['the stack now patches or reads', { stillUsed: true }, 'keep', 'still uses'],
  ['the stack adopted', { origin: 'adopted' }, 'keep', 'did not create'],
  ['Kubernetes made', { origin: 'system' }, 'keep', 'did not create'],
  ['is the state namespace', { holdsClaims: true }, 'keep', 'claims'],
])('an object that %s', (_, facts, action, why) => {
  expect(decideDeletion({ ...unwanted, ...facts })).toEqual({ action, why: expect.stringContaining(why) });
});
