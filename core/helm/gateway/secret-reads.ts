import type { HttpResponse } from '../../net/http';
import { field, type KubeObject } from '../../objects/object';

const SECRETS =
  /^\/api\/v1\/(namespaces\/[^/]+\/)?secrets(\/(?!sh\.helm\.release\.v1\.)[^/?]+)?(\?(?!.*labelSelector=)|$)/;

/**
 * The values in the answer to a GET for Secrets, such as a chart's `lookup` makes. Undefined for any other request, and
 * for Helm's own, which name its records or select them by label.
 */
export function secretsReadBy(url: string, { status, body }: HttpResponse): string[] | undefined {
  if (!SECRETS.test(url)) return undefined;
  const answer: unknown = status === 200 ? JSON.parse(body.toString()) : {};
  return (field<KubeObject[]>(answer, 'items') ?? [answer])
    .filter((secret) => field(secret, 'type') !== 'helm.sh/release.v1')
    .flatMap((secret) => Object.values(field<Record<string, string>>(secret, 'data') ?? {}))
    .map((value) => Buffer.from(value, 'base64').toString());
}
