import { type FunctionOptions, type Host, LocalFunction } from './function';
import type { Answer } from '../network/loopback';
import { AwsError, type AwsRequest, type AwsService, unknownOperation } from '../aws/service';

/** Lambda's loop detection drops a chain of invocations at about this length. */
const MAX_CHAIN = 16;
const MAX_ASYNC_PAYLOAD_BYTES = 1_048_576;

export function checkAsyncPayload(bytes: number): void {
  if (bytes <= MAX_ASYNC_PAYLOAD_BYTES) return;
  const message = `${bytes} byte payload is too large for the Event invocation type (limit ${MAX_ASYNC_PAYLOAD_BYTES} bytes)`;
  throw new AwsError(413, 'RequestEntityTooLargeException', message);
}

/** Keeps the functions, and serves asynchronous Invoke by really running one. */
export class Lambda implements AwsService {
  readonly signingName = 'lambda';
  readonly protocol = 'rest-json';
  /** By ARN. */
  readonly functions = new Map<string, LocalFunction>();

  constructor(private readonly host: Host) {}

  /** Replaces any function of that name, as an update does. */
  createFunction(options: FunctionOptions): LocalFunction {
    const created = new LocalFunction(options, this.host);
    this.deleteFunction(options.name);
    this.functions.set(created.arn, created);
    return created;
  }

  deleteFunction(name: string): void {
    const arn = this.host.account.arn('lambda', `function:${name}`);
    void this.functions.get(arn)?.kill();
    this.functions.delete(arn);
  }

  find(arn: string): LocalFunction {
    const found = this.functions.get(arn);
    if (!found) throw new AwsError(404, 'ResourceNotFoundException', `Function not found: ${arn}`);
    return found;
  }

  async stop(): Promise<void> {
    const all = [...this.functions.values()];
    this.functions.clear();
    await Promise.all(all.map((each) => each.kill()));
  }

  handle(request: AwsRequest): Answer {
    const [, encoded] = /^\/2015-03-31\/functions\/([^/]+)\/invocations$/.exec(request.url.pathname) ?? [];
    if (!encoded || request.headers['x-amz-invocation-type'] !== 'Event') throw unknownOperation(request);
    const name = decodeURIComponent(encoded);
    const arn = name.startsWith('arn:') ? name : request.account.arn('lambda', `function:${name}`);
    request.authorize('lambda:InvokeFunction', arn);
    const target = this.find(arn);
    checkAsyncPayload(request.body.length);

    const parent = target.invocationUsing(request.caller);
    const looping = parent && parent.depth >= MAX_CHAIN && target.options.recursiveLoop !== 'Allow';
    if (!looping) target.start(JSON.parse(request.body.toString()), { parent });
    return { status: 202 };
  }
}
