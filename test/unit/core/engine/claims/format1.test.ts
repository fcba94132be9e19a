import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { fromStored, toStored } from '../../../../../core/engine/claims/format1';
import { claim, item, object } from '../../../../support/facts';

const asJson = (value) => JSON.parse(JSON.stringify(value));

test('each claim that a release has stored is written again as it was', () => {
  const fixture = readFileSync(join(__dirname, '../../../../fixtures/claims/format-1.json'), 'utf8');
  const bodies = [...fixture.matchAll(/"claim": "(H4sI.*)"/g)].map(([, packed]) =>
    JSON.parse(`${gunzipSync(Buffer.from(packed, 'base64'))}`),
  );
  expect(bodies.length).toBeGreaterThan(1);
  expect(bodies.map((body) => asJson(toStored(fromStored(body)).body))).toEqual(bodies);
});

test('a claim with all that a rollback needs survives being stored', () => {
  const release = {
    ...item('app', { origin: 'created', uid: 'r' }),
    members: [item('a', { ready: true, role: 'leaving' })],
  };
  const sources = new Map([['url', [{ content: object(), parameters: [['data', 'a']] }]]]);
  const overwritten = { claim: claim([release]), nextKey: 'next' };
  const whole = claim([release], {
    direction: { way: 'undo', sure: false },
    fallback: { digest: 'd', sources, pruned: [item('b')], overwritten },
  });
  const { head, body } = asJson(toStored(whole));
  expect([body.rollback, body.unsure, body.items[0].uid, body.fallback.overwritten.claim.items[0].uid]).toEqual([
    true,
    true,
    'r',
    'r',
  ]);
  expect(fromStored({ ...head, ...body })).toEqual(whole);
});

test('an object that the last release stored as adopted, because it came from a chart, is created', () => {
  expect(item('a', { origin: 'adopted', wasMember: true })).toEqual(item('a', { origin: 'created' }));
});
