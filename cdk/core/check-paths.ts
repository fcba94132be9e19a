import { Token } from 'aws-cdk-lib';
import type { Mapping } from '../../core/contract/schema';
import { checkJsonPath, locate } from '../../core/fields/jsonpath';
import { field } from '../../core/objects/object';
import { mappingsAt } from '../../core/objects/pod-spec';

/** A token, also that of a number, and a dynamic reference cannot be judged yet. */
function isKnown(path: unknown): path is string {
  if (typeof path !== 'string' || Token.isUnresolved(path) || path.includes('{{resolve:')) return false;
  return !path.match(/-\d\.\d+e\+\d+/g)?.some((number) => Token.isUnresolved(Number(number)));
}

/** Refuses at synth a resource's paths that the handler would refuse at deployment. */
export function checkPaths(properties: Mapping): void {
  const known = (paths: unknown[]): string[] =>
    paths.flatMap((one) => (Token.isUnresolved(one) ? [] : one)).filter(isKnown);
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
