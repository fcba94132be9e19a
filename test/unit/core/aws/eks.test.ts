import { callAws } from '../../../../core/aws/call';
import { eksIn } from '../../../../core/aws/eks';
import { Deadline } from '../../../../core/net/deadline';
import { send } from '../../../../core/net/http';
import { setEnv } from '../../../support/loopback';

// Nothing is sent, because these cases name AWS's own hosts.
jest.mock('../../../../core/net/http', () => ({ ...jest.requireActual('../../../../core/net/http'), send: jest.fn() }));

const credentials = async () => ({ accessKeyId: 'AKIAROLE', secretAccessKey: 'key' });

async function describeIn(region, env = {}, { status = 200, headers = {}, body = '{}' } = {}) {
  setEnv({
    ...Object.fromEntries(
      Object.keys(process.env)
        .filter((name) => name.startsWith('AWS_'))
        .map((name) => [name]),
    ),
    AWS_LAMBDA_FUNCTION_NAME: 'provider',
    AWS_ACCESS_KEY_ID: 'AKIAFUNCTION',
    AWS_SECRET_ACCESS_KEY: 'key',
    AWS_EC2_METADATA_DISABLED: 'true',
    ...env,
  });
  send.mockReset().mockResolvedValue({ status, headers, body: Buffer.from(body) });
  const eks = await eksIn({ region, credentials });
  const call = { action: 'eks:DescribeCluster', resource: 'prod', optional: true, whenDenied: 'Allow it.' };
  const error = await callAws(call, Deadline.after(0), (options) => eks.describeCluster('prod', options)).catch(
    (e) => e,
  );
  const [[request]] = send.mock.calls;
  return { url: request.url, message: error.message };
}

test.each([
  ['eu-west-1', {}, 'https://eks.eu-west-1.amazonaws.com'],
  ['cn-north-1', {}, 'https://eks.cn-north-1.amazonaws.com.cn'],
  ['eusc-de-east-1', {}, 'https://eks.eusc-de-east-1.amazonaws.eu'],
  ['eu-west-1', { AWS_ENDPOINT_URL: 'http://127.0.0.1:4566/' }, 'http://127.0.0.1:4566'],
  [
    'eu-west-1',
    { AWS_ENDPOINT_URL: 'http://127.0.0.1:1', AWS_ENDPOINT_URL_EKS: 'https://[::1]:2/eks' },
    'https://[::1]:2/eks',
  ],
  ['us-east-1', { AWS_USE_FIPS_ENDPOINT: 'true' }, 'https://fips.eks.us-east-1.amazonaws.com'],
  ['us-east-1', { AWS_USE_DUALSTACK_ENDPOINT: 'true' }, 'https://eks.us-east-1.api.aws'],
])('in %s with %j, DescribeCluster goes to %s', async (region, env, endpoint) => {
  expect((await describeIn(region, env)).url).toBe(`${endpoint}/clusters/prod`);
});

test.each([
  [
    404,
    { 'x-amzn-errortype': 'ResourceNotFoundException' },
    '{"message": "No cluster"}',
    'ResourceNotFoundException: No cluster',
  ],
  [
    403,
    { 'x-amzn-errortype': 'AccessDeniedException:http://internal.example/' },
    '{"Message": "No"}',
    'AccessDeniedException: No. Allow it.',
  ],
  [429, {}, '{"__type": "com.amazonaws.eks#ThrottlingException", "message": "Slow"}', 'ThrottlingException: Slow'],
  [502, {}, '<html>canary</html>', 'the answer (HTTP 502) could not be read'],
  [200, {}, 'canary', 'the answer (HTTP 200) could not be read'],
])('HTTP %i with %j and %s is explained', async (status, headers, body, cause) => {
  const { message } = await describeIn('eu-west-1', {}, { status, headers, body });
  expect(message).toContain(`eks:DescribeCluster on prod failed: ${cause}`);
  expect(message).not.toContain('canary');
});
