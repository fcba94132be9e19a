import { decideDeletion } from '../../../../../core/engine/rules/deletion';

const unwanted = { cause: 'drop', origin: 'created', holdsData: false, isPrecious: false } as const;
const cascade = (more) => ({ holdsData: true, cascade: more });

test.each([
  ['the stack created, and nothing wants', {}, 'delete', 'created it'],
  ['holds data, once its claim is dropped', { holdsData: true }, 'delete', 'created it'],
  ['has been replaced', { origin: undefined }, 'keep', 'not the object'],
  ['another resource lists', { heir: 'resource B' }, 'hand over', 'resource B wants it'],
  ['is retained', { retained: true }, 'keep', 'retained'],
  ['the stack now patches or reads', { stillUsed: true }, 'keep', 'in use'],
  ['the stack adopted', { origin: 'adopted' }, 'keep', 'did not create'],
  ['Kubernetes made', { origin: 'system' }, 'keep', 'did not create'],
  ['is the state namespace', { holdsClaims: true }, 'keep', 'claims'],
  ["is from a chart's crds/", { isChartCrd: true }, 'keep', 'crds/'],
  ['an upgrade drops', { cause: 'upgrade' }, 'delete', 'created it'],
  ['an upgrade drops, and holds data', { cause: 'upgrade', holdsData: true }, 'delete on commit', 'precious'],
  ['an upgrade drops, and is not disposable', { cause: 'upgrade', isPrecious: true }, 'delete on commit', 'precious'],
  ['is to be recreated', { cause: 'replace', origin: 'adopted' }, 'delete', 'anew'],
  ['is to be recreated, and holds data', { cause: 'replace', holdsData: true }, 'keep', 'data'],
  ['cascades, and that a claim needs', cascade({ needed: true }), 'delete on commit', 'other resources'],
  ['cascades, and has not been listed', cascade({}), 'delete on commit', 'listed'],
  ['cascades, and cannot be listed', cascade({ contents: 'unlistable' }), 'keep', 'could not be listed'],
  ['another could not be without', { companion: 'ConfigMap shop/data' }, 'keep', 'ConfigMap shop/data depends'],
  ['cascades to nothing', cascade({ contents: 'listed' }), 'delete', 'nothing in it'],
])('an object that %s', (_, facts, action, why) => {
  expect(decideDeletion({ ...unwanted, ...facts })).toEqual({ action, why: expect.stringContaining(why) });
});

describe('over all combinations of facts', () => {
  const either = [false, true];
  const combinations = (choices) =>
    Object.entries<unknown[]>(choices).reduce(
      (all, [name, values]) => all.flatMap((one) => values.map((value) => ({ ...one, [name]: value }))),
      [{}],
    );
  const contents = [undefined, 'unlistable', 'listed'];
  const verdicts = combinations({
    cause: ['drop', 'upgrade', 'replace'],
    origin: [undefined, 'created', 'adopted', 'system'],
    heir: [undefined, 'resource B'],
    ...Object.fromEntries(
      ['retained', 'stillUsed', 'isChartCrd', 'holdsClaims', 'holdsData', 'isPrecious'].map((name) => [name, either]),
    ),
    companion: [undefined, 'ConfigMap shop/data'],
    cascade: [undefined, ...combinations({ needed: either, contents })],
  }).map((facts) => ({ ...facts, action: decideDeletion(facts).action }));
  const going = verdicts.filter(({ action }) => action.startsWith('delete'));
  const deleted = going.filter(({ action }) => action === 'delete');

  test.each([
    ['that was not recorded', going, ({ origin }) => !origin],
    [
      'that anything wants',
      going,
      (one) => one.heir || one.retained || one.stillUsed || one.holdsClaims || one.isChartCrd,
    ],
    [
      'that the stack did not create, but to replace it',
      going,
      (one) => one.origin !== 'created' && one.cause !== 'replace',
    ],
    [
      'that holds data, before its claim is dropped',
      deleted,
      (one) => (one.holdsData || one.cascade) && one.cause !== 'drop',
    ],
    ['that cascades while a claim needs it', deleted, ({ cascade }) => cascade?.needed],
    ['that cascades without proof', deleted, ({ cascade }) => cascade && cascade.contents !== 'listed'],
    ['that is precious, in an upgrade', deleted, (one) => one.isPrecious && one.cause === 'upgrade'],
    ['for good that another object depends on', deleted, (one) => one.companion && one.cause !== 'replace'],
  ])('nothing goes %s', (_, among, breaks) => {
    expect(among.length).toBeGreaterThan(0);
    expect(among.filter(breaks)).toEqual([]);
  });

  test('a recorded object with an heir is always handed over', () => {
    expect(new Set(verdicts.filter(({ origin, heir }) => origin && heir).map(({ action }) => action))).toEqual(
      new Set(['hand over']),
    );
  });
});
