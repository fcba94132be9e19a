import type { Evaluator } from '../../core/cloudformation/template/evaluate';
import { about } from '../../core/contract/failure';
import type { Session } from '../../core/engine/session/session';
import { type Address, identity } from '../../core/objects/identity';
import type { Secrets } from '../secrets';
import { desiredOf } from '../template/resource-types';
import { forThisCluster } from '../template/standalone';
import { markedNames, withMarkers } from '../template/unknowns';

/**
 * Gives a test of whether these resources of a template list an object or a release. Charts are not rendered, and a
 * resource that cannot be read for want of a value lists nothing.
 */
export async function listedBy(
  session: Session,
  evaluator: Evaluator,
  ids: Iterable<string>,
  secrets: Secrets,
): Promise<(address: Address) => boolean> {
  const listed = new Set<string>();
  for (const id of ids) {
    const properties = withMarkers(forThisCluster(evaluator.properties(id), secrets));
    try {
      const desired = desiredOf(evaluator.source.template.Resources[id]!.Type, properties);
      for (const { address } of await desired.items(new Map(), session.options.deadline)) {
        // Only the server knows whether the kind has a namespace, so both forms are listed.
        const namespace = address.namespace ?? desired.properties.Namespace ?? 'default';
        listed.add(identity({ ...address, namespace })).add(identity({ ...address, namespace: undefined }));
      }
    } catch (error) {
      if (markedNames(properties).length === 0) throw about(id, error);
    }
  }
  return (address) => listed.has(identity(address));
}
