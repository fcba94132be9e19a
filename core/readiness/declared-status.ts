import { field, type KubeObject } from '../objects/object';
import { mappingsAt } from '../objects/pod-spec';

/**
 * What a CRD promises for one of its versions.
 * - `shown`: its printer columns show a field of the status, so a working controller writes one.
 * - `declared`: it has a status, which many controllers never write.
 */
export function declaredStatusOf(crd: KubeObject | undefined, version: string): 'shown' | 'declared' | 'none' {
  const served = mappingsAt(crd, 'spec', 'versions').find(({ name }) => name === version);
  const schema = field(served, 'schema', 'openAPIV3Schema', 'properties', 'status');
  const columns = mappingsAt(served, 'additionalPrinterColumns');
  if (columns.some(({ jsonPath }) => /^\.status\b/.test(String(jsonPath)))) return 'shown';
  return field(served, 'subresources', 'status') || field(schema, 'properties') ? 'declared' : 'none';
}
