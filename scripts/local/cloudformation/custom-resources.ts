import { randomUUID } from 'node:crypto';
import type { Account } from '../aws/account';
import { checkAsyncPayload, type Lambda } from '../lambda/service';
import { AwsError } from '../aws/service';
import { chainOf, type Invocation, logsOfChain, type Report } from '../lambda/function';
import { type ResourceEvent, type ResourceRequest, stringifyScalars } from './event';
import { judgeReply, rejected, type Verdict } from './reply';
import type { ResponseBucket } from './response-bucket';

export interface SendOptions {
  /** Start a new process instead of using a warm one. */
  readonly cold?: boolean;
  /** Answer this many attempts to reply with a 500. */
  readonly failPuts?: number;
  /** Gets the first invocation, so that it alone can be killed. */
  readonly onStart?: (invocation: Invocation) => void;
}

export interface Outcome extends Verdict {
  readonly event: ResourceEvent;
  /** The text of each reply since the event was sent. The first one decides. */
  readonly replies: string[];
  readonly answeredInMs?: number;
  /** The first invocation and those that continued it. Empty if they still ran at ServiceTimeout. */
  readonly invocations: Report[];
  readonly logs: string;
}

const MAX_SERVICE_TIMEOUT_SECONDS = 3600;
const NO_RESPONSE = 'CloudFormation did not receive a response from your Custom Resource.';

/** CloudFormation's side of the custom resource protocol, for one request at a time. */
export class CustomResources {
  /** Every id that `stackId` has given out. */
  readonly stackIds = new Set<string>();

  constructor(
    private readonly account: Account,
    private readonly lambda: Lambda,
    private readonly bucket: ResponseBucket,
  ) {}

  stackId(name: string): string {
    const id = this.account.arn('cloudformation', `stack/${name}/${randomUUID()}`);
    this.stackIds.add(id);
    return id;
  }

  deliver(request: ResourceRequest, options?: SendOptions): Promise<Outcome> {
    return this.send(this.event(request), options);
  }

  /** `ageMs` backdates the response URL, as if Lambda had queued the event for that long. */
  event(request: ResourceRequest, { ageMs = 0 } = {}): ResourceEvent {
    const { StackId, LogicalResourceId, ResourceProperties, OldResourceProperties } = request;
    const RequestId = randomUUID();
    return {
      ...request,
      RequestId,
      ServiceToken: String(ResourceProperties.ServiceToken),
      ResponseURL: this.bucket.open(`${StackId}|${LogicalResourceId}|${RequestId}`, Date.now() - ageMs).url,
      ResourceProperties: stringifyScalars(ResourceProperties),
      ...(OldResourceProperties && { OldResourceProperties: stringifyScalars(OldResourceProperties) }),
    };
  }

  /** Resolves when the function has nothing left to run for this event, or at ServiceTimeout. May be repeated. */
  async send(event: ResourceEvent, { cold, failPuts = 0, onStart }: SendOptions = {}): Promise<Outcome> {
    const mailbox = this.bucket.find(event.ResponseURL);
    if (!mailbox) throw new Error('The event was not made by event().');
    mailbox.failPuts = failPuts;
    const sentAt = performance.now();
    let invocation: Invocation;
    let invocations: Report[];
    try {
      const timeoutMs = serviceTimeoutOf(event) * 1000;
      checkAsyncPayload(Buffer.byteLength(JSON.stringify(event)));
      invocation = this.lambda.find(event.ServiceToken).start(event, { cold });
      onStart?.(invocation);
      invocations = (await within(timeoutMs, chainOf(invocation))) ?? [];
    } catch (error) {
      if (error instanceof AwsError)
        return { ...rejected(error.message), event, replies: [], invocations: [], logs: '' };
      throw error;
    }

    const uploads = mailbox.uploads.filter(({ at }) => at >= sentAt);
    const [first] = uploads;
    const silence = [NO_RESPONSE, ...invocations.map(({ ending }) => `(function ${ending})`), ...mailbox.refusals];
    return {
      ...(first ? judgeReply(event, first.body) : { status: 'TIMEOUT', reason: silence.join(' '), data: {} }),
      event,
      replies: uploads.map(({ body }) => body.toString()),
      answeredInMs: first && first.at - sentAt,
      invocations,
      logs: logsOfChain(invocation),
    };
  }
}

function serviceTimeoutOf({ ResourceProperties }: ResourceEvent): number {
  const most = MAX_SERVICE_TIMEOUT_SECONDS;
  const seconds = Number(ResourceProperties.ServiceTimeout ?? most);
  if (Number.isInteger(seconds) && seconds >= 1 && seconds <= most) return seconds;
  throw new AwsError(400, 'ValidationError', `ServiceTimeout must be a whole number from 1 to ${most}.`);
}

function within<T>(ms: number, work: Promise<T>): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => resolve(undefined), ms);
    void work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
