import { readFileSync } from 'node:fs';
import { readSecret, SecretGone } from '../core/aws/secrets';
import { parseAssignments } from '../core/cloudformation/template/parameters';
import { Failure, messageOf } from '../core/contract/failure';
import { isMapping, type Mapping } from '../core/contract/schema';
import type { SessionOptions } from '../core/engine/session/session';
import { decodeText } from '../core/yaml/decode-text';
import type { Options } from './options';

/** The name under which a Helm release's `Credentials` are given. */
export const CREDENTIALS = 'Credentials';

/** Where the values of `Secrets` come from: files, and AWS only if the command line asks for it. */
export class Secrets {
  private readonly given: ReadonlyMap<string, string>;
  private readonly fromAws: boolean;

  constructor({ secret = [], awsSecrets, cluster }: Options) {
    this.given = new Map(Object.entries(parseAssignments(secret)).map(([name, file]) => [name, readValue(name, file)]));
    this.fromAws = awsSecrets === true || cluster !== undefined;
  }

  has(name: string): boolean {
    return this.fromAws || this.given.has(name);
  }

  readonly read: NonNullable<SessionOptions['readSecret']> = async (name, reference, deadline) => {
    if (!this.has(name)) throw new SecretGone('its value was not given', { remedy: `Add --secret ${name}=FILE.` });
    return this.given.get(name) ?? readSecret(reference, deadline);
  };

  /** The resource's secrets that have no value here, each as `secret:NAME`. */
  missingFrom({ Secrets, Credentials }: Mapping): string[] {
    const names = [...Object.keys(isMapping(Secrets) ? Secrets : {}), ...(Credentials ? [CREDENTIALS] : [])];
    return names.filter((name) => !this.has(name)).map((name) => `secret:${name}`);
  }

  /** Where a secret is not read from AWS, its address there is not needed, and may well be unknown. */
  withGivenReferences(properties: Mapping): Mapping {
    const { Secrets, Credentials } = properties;
    const reference = (name: string, written: unknown): unknown =>
      this.given.has(name) || !this.fromAws ? { SecretId: `--secret ${name}` } : written;
    const references = Object.entries(isMapping(Secrets) ? Secrets : {});
    const arePlain = references.length > 0 && references.every(([name]) => !name.startsWith('Fn::'));
    return {
      ...properties,
      ...(arePlain && { Secrets: Object.fromEntries(references.map(([name, one]) => [name, reference(name, one)])) }),
      ...(Credentials !== undefined && { Credentials: reference(CREDENTIALS, Credentials) }),
    };
  }
}

function readValue(name: string, file: string): string {
  // Someone may have given the secret itself, so the name of the file is not repeated.
  const subject = `The file of --secret ${name}`;
  return decodeText(readBytes(file, subject), subject);
}

function readBytes(file: string, subject: string): Buffer {
  try {
    return readFileSync(file);
  } catch (error) {
    const cause = (error as NodeJS.ErrnoException).code ?? messageOf(error);
    throw new Failure(`${subject} cannot be read (${cause})`, {
      remedy: 'Give a path, not a value.',
    });
  }
}
