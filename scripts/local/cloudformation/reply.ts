import type { ResourceEvent } from './event';

/** What CloudFormation makes of a request. */
export interface Verdict {
  /** TIMEOUT: no reply came within ServiceTimeout, or none could come any more. */
  readonly status: 'SUCCESS' | 'FAILED' | 'TIMEOUT';
  readonly reason: string;
  readonly physicalId?: string;
  readonly data: Record<string, string>;
  readonly noEcho?: boolean;
}

const MAX_RESPONSE_BYTES = 4096;
const MAX_PHYSICAL_ID_BYTES = 1024;

export function rejected(reason: string): Verdict {
  return { status: 'FAILED', reason, data: {} };
}

export function judgeReply(event: ResourceEvent, body: Buffer): Verdict {
  if (body.length > MAX_RESPONSE_BYTES) return rejected('Response object is too long.');
  let reply;
  try {
    reply = Object(JSON.parse(body.toString()));
  } catch {
    return rejected('Response is not valid JSON');
  }
  const { Status: status, Reason: reason = '', PhysicalResourceId: physicalId, Data: data = {}, NoEcho } = reply;
  const wrong = (['StackId', 'RequestId', 'LogicalResourceId'] as const).find((key) => reply[key] !== event[key]);
  if (wrong) return rejected(`Invalid ${wrong}`);
  if (status !== 'SUCCESS' && status !== 'FAILED') return rejected('Invalid Status');
  if (status === 'FAILED' && !reason) return rejected('Invalid Reason');
  if (typeof physicalId !== 'string' || !physicalId || Buffer.byteLength(physicalId) > MAX_PHYSICAL_ID_BYTES) {
    return rejected('Invalid PhysicalResourceId');
  }
  if (event.RequestType === 'Delete' && physicalId !== event.PhysicalResourceId) {
    return rejected('Invalid PhysicalResourceId: it cannot change during a deletion');
  }
  if (Object.values(data ?? {}).some((value) => typeof value !== 'string')) {
    return rejected('Invalid Data: every value must be a string');
  }
  return { status, reason, physicalId, data: data ?? {}, noEcho: Boolean(NoEcho) };
}
