import { readSecret, SecretGone } from '../../../../core/aws/secrets';
import { Deadline } from '../../../../core/net/deadline';
import { closedPort, serveAws, setEnv, signer } from '../../../support/loopback';

const read = (reference, ms = 4000) => readSecret(reference, Deadline.after(ms));
const holding = (SecretString) => serveAws(() => ({ body: { SecretString } }));

test('a value arrives exactly, from the region of its ARN', async () => {
  const aws = await holding(' "é"\r\n{{x}}\n');
  expect(await read({ SecretId: 'arn:aws:secretsmanager:eu-west-1:111122223333:secret:db-AbCdEf' })).toBe(
    ' "é"\r\n{{x}}\n',
  );
  await read({ SecretId: 'db' });
  expect(aws.requests.map(signer)).toEqual(['AKIAFUNCTION eu-west-1', 'AKIAFUNCTION us-east-1']);
});

test('a parameter is decrypted', async () => {
  const aws = await serveAws(() => ({ body: { Parameter: { Value: 'v' } } }));
  expect(await read({ Parameter: '/app/key' })).toBe('v');
  expect(JSON.parse(aws.requests[0].body)).toEqual({ Name: '/app/key', WithDecryption: true });
});

test('a binary secret must be text', async () => {
  let bytes = Buffer.from('clé');
  await serveAws(() => ({ body: { SecretBinary: bytes.toString('base64') } }));
  expect(await read({ SecretId: 'key' })).toBe('clé');
  bytes = Buffer.from([0xff, 0xfe]);
  await expect(read({ SecretId: 'key' })).rejects.toThrow('not UTF-8 text');
});

test.each([
  ['text', 'a"b'],
  ['empty', ''],
  ['port', '5432'],
  ['nested', '{"on":true}'],
])('JsonKey %s', async (JsonKey, value) => {
  await holding('\ufeff{"text": "a\\"b", "empty": "", "port": 5432, "nested": {"on": true}}\r\n');
  expect(await read({ SecretId: 'db', JsonKey })).toBe(value);
});

test.each([
  ['canary', 'key', 'is not a JSON object'],
  ['["canary"]', '0', 'is not a JSON object'],
  ['{"canary": "canary"}', 'constructor', 'has no value for the key "constructor"'],
  ['{"canary": 1, "key": 12345678901234567890}', 'key', 'too long to read exactly'],
])('%s with JsonKey %s is refused without an echo', async (value, JsonKey, message) => {
  await holding(value);
  const error = await read({ SecretId: 'db', JsonKey }).catch((thrown) => thrown);
  expect(error.message).toContain(message);
  expect(error.message).not.toContain('canary');
});

test('a damaged answer is not echoed', async () => {
  await serveAws(() => ({ body: '{"SecretString": canary}' }));
  await expect(read({ SecretId: 'db' })).rejects.toThrow(/failed: the answer \(HTTP 200\) could not be read$/);
});

test.each([
  [{ SecretId: 'db' }, 'ResourceNotFoundException', 'x'],
  [{ SecretId: 'db' }, 'InvalidRequestException', 'because it was marked for deletion.'],
  [{ Parameter: 'p' }, 'ParameterNotFound', 'x'],
])('%j is gone on %s', async (reference, error, message) => {
  await serveAws(() => ({ error, body: { __type: error, message } }));
  await expect(read(reference)).rejects.toBeInstanceOf(SecretGone);
});

test('a denial names the action, the resource and who needs it', async () => {
  const aws = await serveAws(() => ({ error: 'AccessDeniedException', body: { Message: 'Not allowed' } }));
  await expect(read({ SecretId: 'db' })).rejects.toThrow(
    'secretsmanager:GetSecretValue on secret db failed: AccessDeniedException: Not allowed. Allow ' +
      'secretsmanager:GetSecretValue on it for the execution role of Lambda function provider, and kms:Decrypt',
  );
  expect(aws.requests).toHaveLength(1);
});

test('throttling and server faults are retried', async () => {
  const answers = [{ error: 'ThrottlingException' }, { status: 503, body: '<html>' }, { body: { SecretString: 'v' } }];
  await serveAws(() => answers.shift());
  expect(await read({ SecretId: 'db' })).toBe('v');
});

test('an unreachable service names its VPC endpoint', async () => {
  await holding('');
  setEnv({ AWS_ENDPOINT_URL: `http://${await closedPort()}` });
  await expect(read({ Parameter: 'p' }, 500)).rejects.toThrow(
    /^ssm:GetParameter .* Could not connect .* VPC endpoint for ssm\.$/,
  );
});

test('a version is asked for, and named if it is missing', async () => {
  const aws = await serveAws(() => ({ error: 'ResourceNotFoundException' }));
  const reference = { SecretId: 'db', VersionId: 'v-1', VersionStage: 'AWSPREVIOUS' };
  await expect(read(reference)).rejects.toThrow('Secret db does not exist, or has no version v-1 as AWSPREVIOUS.');
  expect(JSON.parse(aws.requests[0].body)).toEqual(reference);
});
