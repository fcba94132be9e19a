import { readSecret, SecretGone } from '../../aws/secrets';
import type { SecretReference } from '../../contract/common';
import { Failure } from '../../contract/failure';
import type { Deadline } from '../../net/deadline';

/** Without the byte order mark and line ends that a saved file adds. */
export async function readCredentials(reference: SecretReference, deadline: Deadline): Promise<string> {
  try {
    return (await readSecret(reference, deadline)).trim();
  } catch (error) {
    // A Delete tolerates SecretGone, as it needs no secret's value. It does need the cloud's credentials, so make this
    // a plain Failure.
    throw error instanceof SecretGone ? new Failure(`Credentials: ${error.problem}`, error.details) : error;
  }
}

export function describeCredentials(reference: SecretReference): string {
  return 'Parameter' in reference ? `parameter ${reference.Parameter}` : `secret ${reference.SecretId}`;
}
