import fc from 'fast-check';
import type { ResourceEvent } from '../../../lambda/event';
import { scheduleOf } from '../../../lambda/schedule';
import { formatAmzDate } from '../../../scripts/local/aws/signature';

const NOW = Date.UTC(2026, 0, 1);

/** All in seconds, and moments relative to now. */
function plan({ timeout, lambda = 900, signed = 0, arrived }: Record<string, number | undefined>) {
  const event = {
    ResponseURL: `https://bucket/key?X-Amz-Date=${formatAmzDate(NOW + signed * 1000)}`,
    ResourceProperties: { ServiceTimeout: timeout?.toString() },
    Continuation: arrived === undefined ? undefined : { arrivedAt: NOW + arrived * 1000 },
  };
  const { workUntil, replyBy, graceMs, mayContinue } = scheduleOf(
    event as unknown as ResourceEvent,
    NOW,
    lambda * 1000,
  );
  return { work: (workUntil - NOW) / 1000, reply: (replyBy - NOW) / 1000, grace: graceMs / 1000, mayContinue };
}

test.each([
  ['no ServiceTimeout means an hour', {}, { work: 880, reply: 898, mayContinue: true }],
  ['ten seconds leave seven to work', { timeout: 10 }, { work: 7, reply: 9.7, mayContinue: false }],
  ['time in the queue counts', { timeout: 300, signed: -60 }, { work: 220, mayContinue: false }],
  ['a signature that leaves no time is not believed', { timeout: 60, signed: -600 }, { work: 54 }],
  ['nor one from the future', { timeout: 60, signed: 600 }, { work: 54 }],
  [
    'a continuation has what is left',
    { timeout: 1000, signed: -880, arrived: -880 },
    { work: 100, mayContinue: false },
  ],
  ['a second more than Lambda gives is not worth an invocation', { timeout: 901 }, { work: 880, mayContinue: false }],
])('%s', (_, given, expected) => expect(plan(given)).toMatchObject(expected));

test('work, grace and the reply follow each other, before the earlier deadline', () => {
  const inOrder = (timeout: number, lambda: number) => {
    const { work, grace, reply } = plan({ timeout, lambda });
    expect(work).toBeGreaterThan(0);
    expect(work + 1.1 * grace).toBeLessThan(reply);
    expect(reply).toBeLessThan(Math.min(timeout, lambda));
  };
  fc.assert(fc.property(fc.integer({ min: 1, max: 3600 }), fc.integer({ min: 1, max: 900 }), inOrder), { seed: 1 });
});
