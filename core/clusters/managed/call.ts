import type { IncomingHttpHeaders } from 'node:http';
import { Failure, type FailureDetails } from '../../contract/failure';
import { field } from '../../objects/object';
import type { Deadline } from '../../net/deadline';
import { type HttpResponse, send } from '../../net/http';
import { retry, UNTIL_DEADLINE } from '../../net/retry';

const SERVER_FAULT_MS = 120_000;
const MAX_ANSWER_BYTES = 32 * 1024 * 1024;
const MIN_PAUSE_MS = 1000;
const MAX_PAUSE_MS = 60_000;

export interface CloudRequest {
  readonly method: string;
  readonly url: string;
  readonly token?: string;
  /** URLSearchParams are sent as a form, and any other object as JSON. */
  readonly body?: object;
  /** What the user should do, by HTTP status. */
  readonly remedies?: Readonly<Record<number, string>>;
}

/** A cloud's API refused a request. The message quotes the API's own words. */
export class CloudRefusal extends Failure {
  constructor(
    readonly status: number,
    problem: string,
    details: FailureDetails,
  ) {
    super(problem, details);
  }
}

/**
 * Sends a request with no retry. If the answer to a change is lost, only a look at the cluster tells whether to send it
 * again.
 */
export async function callOnce<T>(request: CloudRequest, deadline: Deadline): Promise<T> {
  const { method, url, token, body } = request;
  const isForm = body instanceof URLSearchParams;
  const headers = {
    accept: 'application/json',
    'user-agent': 'cfn-kubernetes',
    ...(token && { authorization: `Bearer ${token}` }),
    ...(body && { 'content-type': isForm ? 'application/x-www-form-urlencoded' : 'application/json' }),
  };
  const text = isForm ? body.toString() : body && JSON.stringify(body);
  const response = await send({ url, method, headers, body: text, deadline, maxBytes: MAX_ANSWER_BYTES });
  const answer = jsonIn(response);
  if (response.status >= 300) throw refusal(request, response, answer);
  if (answer !== undefined) return answer as T;
  throw new Failure(`${new URL(url).host} answered with something other than JSON`, { retryForMs: SERVER_FAULT_MS });
}

/** Sends a request with retries. Use it only for a request that changes nothing. */
export function call<T>(request: CloudRequest, deadline: Deadline): Promise<T> {
  return retry(deadline, () => callOnce<T>(request, deadline));
}

export function undefinedIfMissing(error: unknown): undefined {
  if (error instanceof CloudRefusal && error.status === 404) return undefined;
  throw error;
}

function jsonIn({ body }: HttpResponse): unknown {
  try {
    return JSON.parse(body.toString() || '{}');
  } catch {
    return undefined;
  }
}

function refusal({ url, token, remedies }: CloudRequest, { status, headers }: HttpResponse, answer: unknown): Failure {
  // The forms of Google's APIs, of OAuth and of DigitalOcean.
  const said = [['error', 'message'], ['error_description'], ['error'], ['message']]
    .map((path) => field(answer, ...path))
    .find((text) => typeof text === 'string');
  const words = said ? `: ${token ? said.replaceAll(token, '***') : said}` : '';
  return new CloudRefusal(status, `${new URL(url).host} answered HTTP ${status}${words}`, {
    remedy: remedies?.[status],
    ...(status >= 500 && { retryForMs: SERVER_FAULT_MS }),
    ...(status === 429 && { retryForMs: UNTIL_DEADLINE, retryAfterMs: pauseAskedFor(headers) }),
  });
}

function pauseAskedFor(headers: IncomingHttpHeaders): number {
  const asked = 1000 * Number(headers['retry-after']) || 1000 * Number(headers['ratelimit-reset']) - Date.now() || 0;
  return Math.min(Math.max(asked, MIN_PAUSE_MS), MAX_PAUSE_MS);
}
