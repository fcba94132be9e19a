import { compareSizes, sizeWantedFor } from '../../../../core/objects/volume-sizes';

test.each([
  ['2Gi', '1Gi', 1],
  ['1024Mi', '1Gi', 0],
  ['1G', '1Gi', -1],
  ['1.5Gi', '1536Mi', 0],
  ['1e9', '1G', 0],
  ['1E', '1Pi', 1],
  ['1181116006400m', '1.1Gi', 0],
  ['large', '1Gi', NaN],
])('%s against %s', (a, b, sign) => expect(Math.sign(compareSizes(a, b))).toBe(sign));

const template = (name, storage) => ({ metadata: { name }, spec: { resources: { requests: { storage } } } });
const set = {
  metadata: { name: 'db' },
  spec: {
    selector: { matchLabels: { app: 'db' } },
    volumeClaimTemplates: [template('data', '2Gi'), template('log', 5)],
  },
};

test.each([
  ['data-db-0', { app: 'db' }, '2Gi'],
  ['log-db-12', undefined, '5'],
  ['data-db-0', { app: 'other' }, undefined],
  ['data-db-1-0', { app: 'db' }, undefined],
  ['data-db', { app: 'db' }, undefined],
])('claim %s with the labels %j', (name, labels, size) => {
  expect(sizeWantedFor({ metadata: { name, labels } }, set)).toBe(size);
});
