import { isMapping } from '../../contract/schema';
import { type Address, addressOf, groupKind, identity } from '../../objects/identity';
import { field, type KubeObject } from '../../objects/object';
import { Redactor } from '../../secrets/redact';
import type { Session } from '../session/session';

/**
 * Knows what a container may print: the Secrets among the resource's objects, and those that the pods read. It is not
 * the session's redactor, because Secrets also hold plain words, such as a user name, that are the names of objects.
 */
export async function redactorFor(
  session: Session,
  pods: readonly KubeObject[],
  own: readonly KubeObject[],
): Promise<Redactor> {
  const listed = own.filter((object) => groupKind(object) === '/Secret');
  const addresses = [...listed.map(addressOf), ...pods.flatMap(secretsReadBy)];
  const live = await session.objects.readMany([...new Map(addresses.map((one) => [identity(one), one])).values()]);
  const redactor = new Redactor();
  for (const { data, stringData } of [...listed, ...live.values()]) {
    for (const value of Object.values(data ?? {})) redactor.add(Buffer.from(String(value), 'base64').toString());
    for (const value of Object.values(stringData ?? {})) redactor.add(String(value));
  }
  return redactor;
}

function secretsReadBy({ metadata: { namespace }, spec }: KubeObject): Address[] {
  const inside = (parent: unknown, ...path: string[]): unknown[] => field<unknown[]>(parent, ...path) ?? [];
  const containers = [...inside(spec, 'initContainers'), ...inside(spec, 'containers')];
  const volumes = inside(spec, 'volumes');
  const references = [
    ...containers.flatMap((one) => inside(one, 'env')).map((one) => field(one, 'valueFrom', 'secretKeyRef')),
    ...containers.flatMap((one) => inside(one, 'envFrom')).map((one) => field(one, 'secretRef')),
    ...[...volumes, ...volumes.flatMap((one) => inside(one, 'projected', 'sources'))].map((one) =>
      field(one, 'secret'),
    ),
  ];
  return references
    .filter(isMapping)
    .flatMap(({ name, secretName = name }) =>
      secretName ? [{ apiVersion: 'v1', kind: 'Secret', namespace, name: String(secretName) }] : [],
    );
}
