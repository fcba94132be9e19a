import { Failure } from '../../contract/failure';
import type { Session } from '../../engine/session';
import type { HttpResponse } from '../../net/http';
import type { Address } from '../../objects/identity';
import type { KubeObject } from '../../objects/object';
import { jsonForYaml } from '../../yaml/json-for-yaml';

/** A request of Helm's that would change the cluster. */
export interface Call {
  readonly method: string;
  /** Without its query. */
  readonly path: string;
  readonly body: Buffer;
  /** A server-side apply, as opposed to a client-side one's create or patch. */
  readonly isApply: boolean;
  /** Passes it on, with this body. A refusal is thrown. */
  readonly send: (body: Buffer) => Promise<HttpResponse>;
  /** Whether it had to be sent more than once. */
  readonly isRepeat: () => boolean;
  /** Whether Helm no longer waits for the answer. */
  readonly isAbandoned: () => boolean;
}

/** Decides what becomes of each such request. What it throws, other than the server's refusal, ends the run. */
export type Review = (call: Call) => Promise<HttpResponse>;

const OBJECT_PATH = /^\/(?:api(?=\/v1\/)|apis)\/(v1|[^/]+\/[^/]+)\/(?:namespaces\/([^/]+)\/)?([^/]+)(?:\/([^/]+))?$/;
const RECORD_NAME = 'sh.helm.release.v1.';
const RECORD_TYPE = 'helm.sh/release.v1';

/** Whether it concerns one of Helm's own Secrets. */
export function isForRecord({ method, path, body }: Call): boolean {
  return method === 'POST'
    ? path.endsWith('/secrets') && body.includes(RECORD_TYPE) && body.includes(RECORD_NAME)
    : path.includes(`/secrets/${RECORD_NAME}`);
}

/** The object that it concerns. From then on the session knows its kind, which the chart may just have added. */
export async function targetOf(session: Session, { method, path, body }: Call): Promise<Address> {
  const [, apiVersion, namespace, plural = '', name] = OBJECT_PATH.exec(path) ?? [];
  const sent = method === 'DELETE' ? undefined : (JSON.parse(body.toString()) as Partial<KubeObject>);
  const resource = apiVersion && (await session.discovery.findByPlural(apiVersion, plural));
  const named = name === undefined ? sent?.metadata?.name : decodeURIComponent(name);
  if (!resource)
    throw new Failure(`Helm sent ${method} to ${path}, which is no kind of object that the cluster serves.`);
  return { apiVersion, kind: resource.kind, namespace, name: named ?? '' };
}

/** Sends `body` in place of what Helm `sent`. Unchanged, the bytes go as they came, as JSON.parse rounds large integers. */
export function sendAs(call: Call, sent: KubeObject, body: KubeObject): Promise<HttpResponse> {
  return call.send(body === sent ? call.body : Buffer.from(jsonForYaml(body)));
}

export function answer(status: number, body: object): HttpResponse {
  return { status, headers: { 'content-type': 'application/json' }, body: Buffer.from(JSON.stringify(body)) };
}

export function statusAnswer(code: number, message?: string): HttpResponse {
  return answer(code, { apiVersion: 'v1', kind: 'Status', status: code < 400 ? 'Success' : 'Failure', code, message });
}
