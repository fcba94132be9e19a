import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { listedPrints, mentions, overlapping } from '../../../../core/engine/claims/listing';
import { ClaimStore } from '../../../../core/engine/claims/store';
import { Deadline } from '../../../../core/net/deadline';
import { expectResultOrRefusal, mutationsOf, withOneValueReplaced } from '../../../support/fuzz';

const head = {
  format: 1,
  key: 'k',
  physicalId: 'p',
  stackId: 'arn:aws:cloudformation:r:1:stack/s/id',
  logicalId: 'App',
  state: 'applied',
  order: '1',
  objectPrints: 'abcdefgh',
  needPrints: '',
  impliedPrint: 'ijklmnop',
  revision: 'r',
  chunks: 1,
};
const address = { apiVersion: 'v1', kind: 'ConfigMap', name: 'a', namespace: 'n' };
const body = { items: [{ address, entry: 'a', mode: 'Apply' }], needs: [], outputs: {}, secrets: {} };

const value = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.constantFrom(-1, 0, 2, 2 ** 32, 1e300));
const damaged = (valid) =>
  fc.oneof(
    fc.constant(JSON.stringify(valid)),
    withOneValueReplaced(valid, value).map((one) => JSON.stringify(one)),
    mutationsOf(JSON.stringify(valid), fc.string({ maxLength: 3 })),
  );
const packed = fc.oneof(
  { weight: 5, arbitrary: damaged(body).map((text) => gzipSync(text).toString('base64')) },
  mutationsOf(gzipSync(JSON.stringify(body)).toString('base64'), fc.base64String({ maxLength: 4 })),
);

test('a stored claim is read, left out or refused by name', () =>
  expectResultOrRefusal(fc.tuple(damaged(head), packed), async ([annotation, claim]) => {
    const metadata = { name: 'claim-k', annotations: { 'cfn-kubernetes/head': annotation } };
    const secret = { metadata, data: { claim } };
    const json = async ({ path }) =>
      path.endsWith('/secrets') ? { items: [secret] } : path.endsWith('-k') ? secret : undefined;
    // With no time left, a claim that may be half written is not waited for.
    const store = new ClaimStore({ json, deadline: Deadline.after(0) }, 'state');
    const listing = await store.list();
    overlapping(listing, ['a']);
    listing.map(listedPrints).forEach(mentions(['a']));
    await store.load('k');
  }));
