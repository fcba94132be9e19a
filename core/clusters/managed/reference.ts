import { REFERENCE_SCHEME } from '../../contract/clouds';
import { type ClusterLocator, clusterLocator, type ClusterProperties } from '../../contract/cluster';
import { Failure, messageOf } from '../../contract/failure';
import { parse } from '../../contract/schema';

const START = `${REFERENCE_SCHEME}1?`;

/**
 * The format must never change: stacks store this text, and other text for the same cluster would update every resource
 * that uses it.
 */
export function formatReference(properties: ClusterProperties, Id: string): string {
  const { Credentials, ...address } = parse(clusterLocator, { ...properties, Id });
  const query = new URLSearchParams({ ...address, ...Credentials });
  query.sort();
  return `${START}${query}`;
}

export function parseReference(reference: string): ClusterLocator {
  if (!reference.startsWith(START)) {
    throw new Failure('Cluster is a reference in a format that this provider does not know', {
      remedy: 'Update the provider to the version that created the cluster.',
    });
  }
  const query = new URLSearchParams(reference.slice(START.length));
  const { Cloud, Project, Location, Name, Id, ...Credentials } = Object.fromEntries(query);
  try {
    return parse(clusterLocator, { Cloud, Project, Location, Name, Id, Credentials });
  } catch (error) {
    throw new Failure(`Cluster is a damaged reference: ${messageOf(error)}`, {
      remedy: "Use the cluster's Reference attribute unchanged.",
    });
  }
}
