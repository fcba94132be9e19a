import { Failure } from '../contract/failure';
import type { Deadline } from '../net/deadline';
import { callAws, ownIdentity } from './call';
import { awsClient } from './client';

/** The key is taken as written, with no percent-decoding, as the AWS CLI takes it. */
export async function getObject(url: string, shownAs: string, deadline: Deadline, maxBytes: number): Promise<Buffer> {
  const [, bucket, key] = /^s3:\/\/([\w.-]+)\/(.+)$/is.exec(url) ?? [];
  if (!bucket || !key) throw new Failure(`${shownAs} names no object`, { remedy: 'Write it as s3://bucket/key.' });
  const { GetObjectCommand, S3Client } = await import('./sdk/s3');
  const client = awsClient(S3Client, { followRegionRedirects: true });
  // Without s3:ListBucket, S3 reports a missing object as a denial.
  const whenDenied = `Check that the object exists, and allow s3:GetObject on it for ${ownIdentity()}.`;
  return callAws({ action: 's3:GetObject', resource: shownAs, whenDenied }, deadline, async (options) => {
    const limited = { ...options, maxBytes, streaming: true };
    const { Body } = await client.send(new GetObjectCommand({ Bucket: bucket, Key: key }), limited);
    return Buffer.from((await Body?.transformToByteArray()) ?? []);
  });
}
