import { Token } from 'aws-cdk-lib';
import type { Mapping } from '../../core/contract/schema';
import { checkJsonPath, locate } from '../../core/fields/jsonpath';
import { field } from '../../core/objects/object';
import { mappingsAt } from '../../core/objects/pod-spec';

/** Refuses at synth a resource's paths that the handler would refuse at deployment. Tokens cannot be judged yet. */
export function checkPaths(properties: Mapping): void {
  const known = (paths: unknown[]): string[] =>
    paths.flat().filter((path): path is string => typeof path === 'string' && !Token.isUnresolved(path));
  const entries = mappingsAt(properties, 'Objects');
  const outputs = Object.values(field<Mapping>(properties, 'Outputs') ?? {}).map((one) => field(one, 'JsonPath'));
  const waits = entries.map((entry) => field(entry, 'waitFor', 'jsonPath'));
  const ignored = [
    ...entries.map(({ ignore }) => ignore),
    ...mappingsAt(properties, 'Ignore').map(({ Paths }) => Paths),
  ];
  for (const path of known([...outputs, ...waits])) checkJsonPath(path);
  locate(known(ignored), {});
}
