import { callAws } from '../../../../core/aws/call';
import { Deadline } from '../../../../core/net/deadline';
import { setEnv } from '../../../support/loopback';

const denied = Object.assign(new Error('No'), { name: 'AccessDeniedException' });

/** Each attempt is denied, and takes 25 seconds by the clock. */
async function attempts(call = {}, deadline = Deadline.after(3_600_000)) {
  let [count, now] = [0, Date.now()];
  const clock = jest.spyOn(Date, 'now').mockImplementation(() => now);
  const run = () => (count++, (now += 25_000), Promise.reject(denied));
  const error = await callAws({ action: 'ssm:GetParameter', resource: 'p', ...call }, deadline, run).catch((e) => e);
  clock.mockRestore();
  return { count, message: error.message };
}

test.each([
  ['in Lambda, for a minute', 'provider', undefined, {}, 3],
  ['for as long as the variable says', 'provider', '120', {}, 5],
  ['not for an optional call', 'provider', undefined, { optional: true }, 1],
  ['not in the command', undefined, undefined, {}, 1],
])('a denial is retried %s, and then names its remedy', async (_, name, IAM_DELAY_SECONDS, call, count) => {
  setEnv({ AWS_LAMBDA_FUNCTION_NAME: name, IAM_DELAY_SECONDS });
  expect(await attempts(call)).toEqual({ count, message: expect.stringContaining('Allow ssm:GetParameter on it') });
});

test('a deadline that comes first keeps the remedy', async () => {
  setEnv({ IAM_DELAY_SECONDS: '60' });
  expect(await attempts({}, Deadline.after(10_000))).toEqual({ count: 1, message: expect.stringContaining('Allow') });
});

test('a delay that is no number is named', async () => {
  setEnv({ IAM_DELAY_SECONDS: '2m' });
  expect((await attempts()).message).toBe('IAM_DELAY_SECONDS is "2m", not a whole number of seconds');
});
