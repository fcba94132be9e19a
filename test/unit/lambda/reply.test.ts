import { createServer } from 'node:http';
import fc from 'fast-check';
import type { ResourceEvent } from '../../../lambda/event';
import { reply, responseBody } from '../../../lambda/reply';
import { Deadline } from '../../../core/net/deadline';
import { listen, LOOPBACK } from '../../../scripts/local/network/loopback';

const ids = { StackId: `arn:${'s'.repeat(200)}`, RequestId: 'r', LogicalResourceId: 'L'.repeat(255) };
const event = ids as ResourceEvent;
const failure = (reason: string) => responseBody(event, { status: 'FAILED', physicalId: 'p', reason }, 'Logs: group');
const success = (data: Record<string, string>) => responseBody(event, { status: 'SUCCESS', physicalId: 'p', data }, '');

test('a short reason is whole, on one line and without escape codes', () => {
  expect(JSON.parse(failure('A:\n\t\u001b[31mred\u001b[0m\u0000.'))).toEqual({
    ...ids,
    Status: 'FAILED',
    PhysicalResourceId: 'p',
    Reason: 'A: red . Logs: group',
  });
});

test('any reason fits, in whole characters, and keeps its start, its end and the footer', () => {
  const unit = fc.constantFrom('a', '"', '\\', 'é', '日', '😀', '\n');
  const filler = fc.tuple(fc.string({ unit, maxLength: 6 }), fc.nat(5000)).map(([text, times]) => text.repeat(times));
  const fits = (middle: string) => {
    const body = failure(`Object: ${middle} Remedy.`);
    expect(Buffer.byteLength(body)).toBeLessThanOrEqual(4096);
    expect(body).not.toMatch(/\\ud[89a-f]/);
    expect(JSON.parse(body).Reason).toMatch(/^Object: .*Remedy\. Logs: group$/);
  };
  fc.assert(fc.property(filler, fits), { seed: 1, numRuns: 200 });
});

test('outputs may fill the reply to the byte, and one more fails by name', () => {
  const room = 4096 - success({ Small: 'x', Large: '' }).length;
  expect(JSON.parse(success({ Small: 'x', Large: 'y'.repeat(room) })).Status).toBe('SUCCESS');
  expect(JSON.parse(success({ Small: 'x', Large: 'y'.repeat(room + 1) }))).toMatchObject({
    Status: 'FAILED',
    PhysicalResourceId: 'p',
    Reason: expect.stringMatching(/^Output Large: /),
  });
});

describe('the upload', () => {
  async function upload(answers: (number | 'reset')[], withinMs = 30_000) {
    const paths: string[] = [];
    const server = createServer((request, response) => {
      const answer = answers[Math.min(paths.push(request.url!), answers.length) - 1];
      if (answer === 'reset') response.destroy();
      else response.writeHead(answer).end();
    });
    const { port, stop } = await listen(server);
    const url = `http://${LOOPBACK}:${port}/a%3Ab%7Cc?Signature=s%2F`;
    const error = await reply(url, '{}', Deadline.after(withinMs)).catch((thrown) => thrown);
    await stop();
    return { paths, error };
  }

  test('is repeated through passing faults, to the URL as it was signed', async () => {
    const paths = Array(5).fill('/a%3Ab%7Cc?Signature=s%2F');
    expect(await upload([500, 'reset', 429, 408, 200])).toEqual({ paths, error: undefined });
  });

  test('stops at a refusal, without quoting the URL', async () => {
    const { paths, error } = await upload([403, 200]);
    expect([paths.length, error.message]).toEqual([1, 'The response was refused with HTTP 403']);
  });

  test('stops at the deadline', async () => expect((await upload([503], 200)).error).toBeInstanceOf(Error));
});
