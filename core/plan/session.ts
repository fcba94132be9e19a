import type { KubeClient, Request } from '../kube/client';
import { Schemas } from '../kube/schemas';
import type { Session } from '../engine/session';
import type { Write } from '../engine/apply/write';
import { DryRunClaims } from './claims';
import { DryRunDiscovery } from './discovery';
import { DryRunObjects } from './objects';

export type DryRunSession = Session & {
  readonly objects: DryRunObjects;
  readonly discovery: DryRunDiscovery;
  readonly claims: DryRunClaims;
};

/**
 * A session on which the engine's own code runs without changing the cluster. Its writes are dry runs, and it
 * remembers their results, so that later steps see the cluster as it would be by then.
 */
export function dryRunOf(session: Session): DryRunSession {
  const client = withoutWrites(session.client);
  const discovery = new DryRunDiscovery(client);
  const objects = new DryRunObjects(session, client, discovery);
  const parts = {
    client,
    discovery,
    objects,
    writeRelease: (request: Write) => objects.releases.write(request),
    schemas: new Schemas(client, discovery),
    claims: new DryRunClaims(client, session.options.stateNamespace),
    changes: [],
  };
  return Object.assign(Object.create(session) as Session, parts);
}

function withoutWrites(client: KubeClient): KubeClient {
  const text = async (request: Request): Promise<string> => {
    // The server ignores the query of a DELETE that has a body.
    if (request.method === 'DELETE') throw new Error(`A plan must not delete ${request.path}.`);
    const isRead = (request.method ?? 'GET') === 'GET';
    return client.text(isRead ? request : { ...request, query: { ...request.query, dryRun: 'All' } });
  };
  const refuse = (): never => {
    throw new Error('A plan must not reach the cluster past its client.');
  };
  return Object.create(client, { text: { value: text }, connection: { get: refuse } }) as KubeClient;
}
