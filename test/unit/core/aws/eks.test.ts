import { callAws } from '../../../../core/aws/call';
import { eksIn } from '../../../../core/aws/eks';
import { Deadline } from '../../../../core/net/deadline';
import { send } from '../../../../core/net/http';
import { setEnv } from '../../../support/loopback';

// Nothing is sent, because these cases name AWS's own hosts.
jest.mock('../../../../core/net/http', () => ({ ...jest.requireActual('../../../../core/net/http'), send: jest.fn() }));

const credentials = async () => ({ accessKeyId: 'AKIAROLE', secretAccessKey: 'key' });

/** In Lambda or outside it, where the SDK's client always makes the call. */
async function describeIn(inLambda, region, env = {}, { status = 200, headers = {}, body = '{}' } = {}) {
  setEnv({
    ...Object.fromEntries(
      Object.keys(process.env)
        .filter((name) => name.startsWith('AWS_'))
        .map((name) => [name]),
    ),
    AWS_LAMBDA_FUNCTION_NAME: inLambda ? 'provider' : undefined,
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
  return { url: request.url, bySdk: 'amz-sdk-invocation-id' in request.headers, message: error.message };
}

test.each([
  ['eu-west-1', {}, false],
  ['us-gov-west-1', {}, false],
  ['cn-north-1', {}, false],
  ['eusc-de-east-1', {}, false],
  ['us-iso-east-1', {}, false],
  ['eu-west-1', { AWS_ENDPOINT_URL: 'http://127.0.0.1:4566/' }, false],
  ['eu-west-1', { AWS_ENDPOINT_URL: 'http://127.0.0.1:1', AWS_ENDPOINT_URL_EKS: 'https://[::1]:2/eks' }, false],
  ['eu-west-1', { AWS_ENDPOINT_URL: 'http://127.0.0.1:1', AWS_IGNORE_CONFIGURED_ENDPOINT_URLS: 'true' }, true],
  ['us-east-1', { AWS_USE_FIPS_ENDPOINT: 'true' }, true],
  ['us-east-1', { AWS_USE_DUALSTACK_ENDPOINT: 'true' }, true],
  ['fips-us-east-1', {}, true],
])('in %s with %j, Lambda calls the address that the SDK would', async (region, env, bySdk) => {
  const sdk = await describeIn(false, region, env);
  expect(sdk.bySdk).toBe(true);
  expect(await describeIn(true, region, env)).toEqual({ url: sdk.url, bySdk });
});

test.each([
  [404, { 'x-amzn-errortype': 'ResourceNotFoundException' }, '{"message": "No cluster"}'],
  [403, { 'x-amzn-errortype': 'AccessDeniedException:http://internal.example/' }, '{"Message": "No"}'],
  [429, {}, '{"__type": "com.amazonaws.eks#ThrottlingException", "message": "Slow"}'],
  [502, {}, '<html>canary</html>'],
  [200, {}, 'canary'],
])('HTTP %i with %j and %s reads as it does through the SDK', async (status, headers, body) => {
  const answer = { status, headers, body };
  const { message } = await describeIn(false, 'eu-west-1', {}, answer);
  expect(message).toMatch(/^eks:DescribeCluster on prod failed: (\w+Exception: |the answer)/);
  expect(await describeIn(true, 'eu-west-1', {}, answer)).toMatchObject({ bySdk: false, message });
});
