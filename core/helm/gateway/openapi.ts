import type { ResourceList } from '../../kube/discovery';
import type { HttpResponse } from '../../net/http';
import { groupOf, versionOf } from '../../objects/identity';
import { jsonAnswer } from './calls';

// For each object, Helm parses the OpenAPI document of its group again, which has megabytes. All that it wants to know
// is whether the server checks that kind's fields itself. It does, so the group's list of kinds is enough for an answer.

const DOCUMENT = /^\/openapi\/v3(\/api\/v1|\/apis\/[^/?]+\/[^/?]+)(\?|$)/;

/** If this path is that of a group version's OpenAPI document, the path of its list of kinds. */
export function kindsPathFor(path: string): string | undefined {
  return DOCUMENT.exec(path)?.[1];
}

/** An OpenAPI document which says only that the server validates each of the listed kinds. */
export function documentFor(kinds: HttpResponse): HttpResponse {
  if (kinds.status !== 200) return kinds;
  const { groupVersion, resources } = JSON.parse(kinds.body.toString()) as ResourceList;
  const paths = resources.map(({ name, kind }) => {
    const patch = {
      'x-kubernetes-group-version-kind': { group: groupOf(groupVersion), version: versionOf(groupVersion), kind },
      parameters: [{ name: 'fieldValidation', in: 'query' }],
    };
    return [`/${name}`, { patch }] as const;
  });
  return jsonAnswer(200, { openapi: '3.0.0', paths: Object.fromEntries(paths) });
}
