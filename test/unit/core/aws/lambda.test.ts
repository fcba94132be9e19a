import { invokeAsync } from '../../../../core/aws/lambda';
import { Deadline } from '../../../../core/net/deadline';
import { serveAws, signer } from '../../../support/loopback';

const ARN = 'arn:aws:lambda:eu-west-1:111122223333:function:provider';

test('queues the payload as an event', async () => {
  const aws = await serveAws(() => ({ status: 202, body: '' }));
  await invokeAsync(ARN, '{"é":1}', Deadline.after(4000));
  expect(aws.requests).toMatchObject([{ body: '{"é":1}', headers: { 'x-amz-invocation-type': 'Event' } }]);
  expect(aws.requests[0].url).toContain(encodeURIComponent(ARN));
  expect(signer(aws.requests[0])).toBe('AKIAFUNCTION eu-west-1');
});

test('a denial names the permission', async () => {
  await serveAws(() => ({ status: 403, error: 'AccessDeniedException' }));
  await expect(invokeAsync(ARN, '{}', Deadline.after(4000))).rejects.toThrow('Allow lambda:InvokeFunction on it');
});
