import { Token } from 'aws-cdk-lib';
import type { GenericSchema } from 'valibot';
import { Failure } from '../../core/contract/failure';
import { AWS_LIMITS } from '../../core/contract/limits';
import { InvalidProperties, parse, type Mapping } from '../../core/contract/schema';
import { field } from '../../core/objects/object';

/** An update's event carries the old properties and the new, and a little else. */
const MAX_BYTES = AWS_LIMITS.eventBytes / 2 - 8 * 1024;

/** Refuses at synth what the handler would refuse at deployment. Tokens cannot be judged yet. */
export function checkProperties(schema: GenericSchema, properties: Mapping): void {
  const bytes = JSON.stringify(properties).length;
  if (bytes > MAX_BYTES) {
    throw new Failure(`The properties take ${bytes} bytes, and CloudFormation can deliver ${MAX_BYTES}`, {
      remedy:
        'Helm values, and objects with a number or a choice that is known only at deployment, cannot move to an asset.',
    });
  }
  try {
    parse(schema, properties);
  } catch (error) {
    if (!(error instanceof InvalidProperties)) throw error;
    const problems = error.problems.filter(({ path }) => !Token.isUnresolved(field(properties, ...path)));
    if (problems.length > 0) throw new InvalidProperties(problems);
  }
}
