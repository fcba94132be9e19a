import type { ApiResource } from '../kube/discovery';
import type { HttpResponse } from '../net/http';
import { groupOf, versionOf } from '../objects/identity';
import { answer } from './calls';

// For each object, Helm parses the OpenAPI document of its group again, which has megabytes. All that it wants to know
// is whether the server checks that kind's fields itself. It does, so the group's list of kinds is enough for an answer.

const DOCUMENT = /^\/openapi\/v3\/(?:api\/(v1)|apis\/([^/?]+\/[^/?]+))(?:\?|$)/;

/** The API version whose OpenAPI document is at this path, if any is. */
export function versionDescribedAt(path: string): string | undefined {
  const [, core, other] = DOCUMENT.exec(path) ?? [];
  return core ?? other;
}

/** An OpenAPI document which says only that the server validates each of these kinds. */
export function documentFor(resources: readonly ApiResource[]): HttpResponse {
  const paths = resources.map(({ apiVersion, kind, plural }) => {
    const patch = {
      'x-kubernetes-group-version-kind': { group: groupOf(apiVersion), version: versionOf(apiVersion), kind },
      parameters: [{ name: 'fieldValidation', in: 'query' }],
    };
    return [`/${plural}`, { patch }] as const;
  });
  return answer(200, { openapi: '3.0.0', paths: Object.fromEntries(paths) });
}
