import type { IncomingHttpHeaders } from 'node:http';
import type { Answer } from '../network/loopback';
import type { Account } from './account';

export interface Session {
  readonly roleArn: string;
  /** The assumed-role ARN that AWS shows in messages. */
  readonly arn: string;
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
  readonly sessionToken: string;
  expiresAt: number;
}

/** A request whose signature has been verified. */
export interface AwsRequest {
  readonly method: string;
  readonly url: URL;
  readonly headers: IncomingHttpHeaders;
  readonly body: Buffer;
  readonly caller: Session;
  /** The caller's account, and the region that the request was signed for. */
  readonly account: Account;
  /** Records the call, and throws unless the caller's policies allow it. */
  authorize(action: string, resource: string): void;
}

/** To add a service, implement this and pass it to `cloud.aws.add`. */
export interface AwsService {
  /** The service's name in a signature's scope. */
  readonly signingName: string;
  /** Decides how errors are written. */
  readonly protocol: 'json' | 'rest-json' | 'query' | 'rest-xml';
  handle(request: AwsRequest): Answer | Promise<Answer>;
}

export class AwsError extends Error {
  constructor(
    readonly status: number,
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

export function unknownOperation({ method, url }: AwsRequest): AwsError {
  return new AwsError(400, 'UnknownOperationException', `The stand-in does not serve ${method} ${url.pathname}`);
}

/** The input of a JSON-protocol request, which must be for the named operation. */
export function inputOf<T>(request: AwsRequest, target: string): T {
  if (request.headers['x-amz-target'] !== target) throw unknownOperation(request);
  return JSON.parse(request.body.toString()) as T;
}

/** A list repeats its element. */
type Elements = { [name: string]: string | Elements | Elements[] };

export function xml(document: Elements, status = 200): Answer {
  const render = (node: string | Elements): string =>
    typeof node === 'string'
      ? node.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`)
      : Object.entries(node)
          .flatMap(([name, children]) => [children].flat().map((child) => `<${name}>${render(child)}</${name}>`))
          .join('');
  return { status, headers: { 'content-type': 'text/xml' }, body: render(document) };
}
