import { Failure, type FailureDetails } from '../contract/failure';
import { PROVIDER_VARIABLES } from '../contract/provider';
import { type Deadline, OutOfTime } from '../net/deadline';
import { NetworkFailure } from '../net/http';
import { retry, UNTIL_DEADLINE } from '../net/retry';
import type { SendOptions } from './client';

const SERVER_FAULT_RETRY_MS = 30_000;
/** AWS gives no bound for how long a new policy takes to hold. It is usually seconds. */
const IAM_DELAY_SECONDS = 60;
const THROTTLED = /Throttl|TooManyRequests|RequestLimitExceeded|SlowDown/;
const DENIED = /^(AccessDenied|NotAuthorized|Unauthorized)/;
const BAD_CREDENTIALS =
  /^(ExpiredToken|InvalidClientTokenId|InvalidAccessKeyId|UnrecognizedClient|InvalidSignature|SignatureDoesNotMatch)/;

export interface AwsCall {
  /** The IAM action, such as `eks:DescribeCluster`. */
  readonly action: string;
  readonly resource: string;
  /** The last part of the VPC endpoint's service name. @default the action's prefix */
  readonly vpcEndpoint?: string;
  /** Replaces the advice to allow `action` to our own identity. */
  readonly whenDenied?: string;
  /** Set if the caller can do without the answer. A denial is then not retried. */
  readonly optional?: boolean;
}

/** AWS answered, and said no. */
export class AwsFailure extends Failure {
  constructor(
    /** AWS's name for the error, such as `ResourceNotFoundException`. */
    readonly code: string,
    problem: string,
    details?: FailureDetails,
  ) {
    super(problem, details);
  }
}

interface SdkError extends Error {
  readonly $metadata?: { readonly httpStatusCode?: number; readonly clockSkewCorrected?: boolean };
}

/** Who makes our AWS calls, in words: learning the ARN would take a call to STS. */
export function ownIdentity(): string {
  const name = process.env.AWS_LAMBDA_FUNCTION_NAME;
  return name ? `the execution role of Lambda function ${name}` : 'the AWS identity in use';
}

/** How long a denial may still turn into a yes. In Lambda, the stack may have made the policy just before the event. */
export function iamDelayMs(): number {
  const given = process.env[PROVIDER_VARIABLES.iamDelaySeconds];
  if (!given) return process.env.AWS_LAMBDA_FUNCTION_NAME ? 1000 * IAM_DELAY_SECONDS : 0;
  if (/^\d+$/.test(given)) return 1000 * Number(given);
  throw new Failure(`${PROVIDER_VARIABLES.iamDelaySeconds} is "${given}", not a whole number of seconds`);
}

/** Makes one SDK call, repeats it while its fault may pass, and words its errors. */
export function callAws<T>(call: AwsCall, deadline: Deadline, run: (options: SendOptions) => Promise<T>): Promise<T> {
  return retry(deadline, () =>
    run({ abortSignal: deadline.signal, deadline }).catch((error: SdkError) => Promise.reject(explain(call, error))),
  );
}

function explain(call: AwsCall, error: SdkError): Failure {
  const subject = `${call.action} on ${call.resource}`;
  if (error instanceof NetworkFailure) {
    const endpoint = call.vpcEndpoint ?? call.action.split(':')[0];
    const remedy = `In a VPC, the function needs a NAT gateway or a VPC endpoint for ${endpoint}.`;
    return new Failure(`${subject}: ${error.problem}`, {
      ...error.details,
      remedy: error.kind === 'tls' ? undefined : remedy,
    });
  }
  if (error instanceof OutOfTime || error instanceof AwsFailure) return error;
  if (error instanceof Failure) return new Failure(`${subject}: ${error.problem}`, error.details);
  return setUpFailure(error) ?? refusal(call, subject, error);
}

/** The SDK's complaints about its own settings, which come before any request. */
export function setUpFailure(error: Error): Failure | undefined {
  if (error.name === 'CredentialsProviderError') {
    return new Failure(`No AWS credentials were found (${error.message})`, {
      remedy: 'Sign in to AWS, or set AWS_PROFILE.',
    });
  }
  if (error.message !== 'Region is missing') return undefined;
  return new Failure('No AWS region is set', { remedy: 'Set AWS_REGION, or give an ARN instead of a name.' });
}

function refusal(call: AwsCall, subject: string, error: SdkError): AwsFailure {
  const { name, $metadata: { httpStatusCode: status = 0, clockSkewCorrected } = {} } = error;
  // A parser's message quotes the body, which may be a secret's value.
  const unreadable = error instanceof SyntaxError || (status >= 200 && status < 300);
  const cause = unreadable ? `the answer (HTTP ${status}) could not be read` : `${name}: ${error.message}`;
  const failure = (details?: FailureDetails): AwsFailure =>
    new AwsFailure(name, `${subject} failed: ${cause}`, details);

  if (status === 429 || THROTTLED.test(name)) return failure({ retryForMs: UNTIL_DEADLINE });
  if (status >= 500 || clockSkewCorrected) return failure({ retryForMs: SERVER_FAULT_RETRY_MS });
  if (BAD_CREDENTIALS.test(name)) {
    return failure({
      remedy: 'Check that the AWS credentials are current, and that the region is enabled for the account.',
    });
  }
  if (!DENIED.test(name)) return failure();
  return failure({
    remedy: call.whenDenied ?? `Allow ${call.action} on it for ${ownIdentity()}.`,
    retryForMs: call.optional ? 0 : iamDelayMs(),
  });
}
