import type { Answer } from '../network/loopback';
import type { Account } from './account';
import { AwsError, type AwsRequest, type AwsService, unknownOperation, xml } from './service';

/** Reads and writes by path, which is how the SDK addresses a bucket when the endpoint is an IP address. */
export class S3 implements AwsService {
  readonly signingName = 's3';
  readonly protocol = 'rest-xml';
  private readonly buckets = new Map<string, { region: string; objects: Map<string, string | Buffer> }>();

  constructor(private readonly account: Account) {}

  /** Gives the object's s3:// URL. The first object decides the bucket's region. */
  put(bucket: string, key: string, body: string | Buffer, region = this.account.region): string {
    const found = this.buckets.get(bucket) ?? { region, objects: new Map() };
    found.objects.set(key, body);
    this.buckets.set(bucket, found);
    return `s3://${bucket}/${key}`;
  }

  createBucket(bucket: string): void {
    if (!this.exists(bucket)) this.buckets.set(bucket, { region: this.account.region, objects: new Map() });
  }

  exists(bucket: string): boolean {
    return this.buckets.has(bucket);
  }

  /** With all that is in it. */
  deleteBucket(bucket: string): void {
    this.buckets.delete(bucket);
  }

  /** A bucket's objects by key, for stand-ins that are not clients of the endpoint. */
  objects(bucket: string): ReadonlyMap<string, string | Buffer> {
    return this.buckets.get(bucket)?.objects ?? new Map();
  }

  delete(bucket: string, key: string): void {
    this.buckets.get(bucket)?.objects.delete(key);
  }

  handle(request: AwsRequest): Answer {
    const [, name, key] = /^\/([^/]+)\/?(.*)$/s.exec(decodeURIComponent(request.url.pathname)) ?? [];
    if (!name) throw unknownOperation(request);
    if (!key && request.method === 'PUT') {
      request.authorize('s3:CreateBucket', this.arnOf(name));
      this.createBucket(name);
      return { status: 200 };
    }
    const bucket = this.buckets.get(name);
    if (!bucket) throw new AwsError(404, 'NoSuchBucket', 'The specified bucket does not exist');
    if (bucket.region !== request.account.region) {
      const Message = 'The bucket you are attempting to access must be addressed using the specified endpoint.';
      const redirect = xml({ Error: { Code: 'PermanentRedirect', Message } }, 301);
      return { ...redirect, headers: { ...redirect.headers, 'x-amz-bucket-region': bucket.region } };
    }
    return key ? this.handleObject(request, name, key) : this.handleBucket(request, name);
  }

  private handleBucket(request: AwsRequest, name: string): Answer {
    const keys = [...this.objects(name).keys()].sort();
    if (request.method === 'DELETE') {
      request.authorize('s3:DeleteBucket', this.arnOf(name));
      if (keys.length > 0) throw new AwsError(409, 'BucketNotEmpty', 'The bucket you tried to delete is not empty');
      this.deleteBucket(name);
      return { status: 204 };
    }
    if (request.url.search !== '?list-type=2') throw unknownOperation(request);
    request.authorize('s3:ListBucket', this.arnOf(name));
    return xml({ ListBucketResult: { Contents: keys.map((Key) => ({ Key })) } });
  }

  private handleObject(request: AwsRequest, name: string, key: string): Answer {
    const action = { GET: 's3:GetObject', PUT: 's3:PutObject', DELETE: 's3:DeleteObject' }[request.method];
    if (!action) throw unknownOperation(request);
    request.authorize(action, this.arnOf(`${name}/${key}`));
    if (request.method === 'PUT') this.put(name, key, request.body);
    if (request.method === 'DELETE') this.delete(name, key);
    if (request.method !== 'GET') return { status: 200 };
    const body = this.objects(name).get(key);
    if (body !== undefined) return { status: 200, headers: { 'content-type': 'application/octet-stream' }, body };
    // Only a caller who may list the bucket is told that a key is missing.
    request.authorize('s3:ListBucket', this.arnOf(name));
    throw new AwsError(404, 'NoSuchKey', 'The specified key does not exist.');
  }

  private arnOf(path: string): string {
    return `arn:${this.account.partition}:s3:::${path}`;
  }
}
