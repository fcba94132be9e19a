import { forEachString } from '../../basics/tree';
import { type Address, addressOf, groupKind, identity } from '../../objects/identity';
import { field, type KubeObject } from '../../objects/object';
import { Redactor, spelledOutIn } from '../../secrets/redact';
import type { Session } from '../session/session';
import { LOGS_MS, unread } from './container-logs';

/** Keys such as `secretRef`, `secretKeyRef`, `secretName` and `imagePullSecrets`, in pods and custom resources alike. */
const NAMES_SECRET = /secret(key)?(ref|name)?s?$/i;

/**
 * Knows what a container or controller may quote: the Secrets among the resource's objects, and those that the objects
 * in question refer to. It is not the session's redactor, because Secrets also hold plain words, such as a user name.
 */
export class Quoter {
  private constructor(
    /** Or why a Secret could not be read. */
    readonly redactor: Redactor | string,
    private readonly isPublic: (stretch: string) => boolean,
  ) {}

  /** Reads the Secrets, and never throws. `own` are the resource's objects. */
  static async of(session: Session, objects: readonly KubeObject[], own: readonly KubeObject[]): Promise<Quoter> {
    const listed = own.filter((object) => groupKind(object) === '/Secret');
    const addresses = [...listed.map(addressOf), ...objects.flatMap(secretsNamedBy)];
    const redactor = await session
      .within(LOGS_MS)
      .with({ mayBeDenied: true })
      .objects.readMany([...new Map(addresses.map((one) => [identity(one), one])).values()])
      .then((live) => new Redactor([...listed, ...live.values()].flatMap(valuesInSecret)), unread);
    return new Quoter(
      redactor,
      spelledOutIn(() => JSON.stringify(objects.map((one) => [addressOf(one), one.spec]))),
    );
  }

  /** Someone else's words, such as a warning or a condition's message. */
  quote(words: string): string {
    const { redactor } = this;
    return typeof redactor === 'string' ? '[withheld]' : redactor.redact(words, this.isPublic);
  }

  /** A verdict, which has what it quotes in brackets or after the path that it has read. */
  verdict(message: string): string {
    return message.replace(QUOTATION, (words) => this.quote(words));
  }
}

const QUOTATION = /(?<= \().*(?=\))|(?<=[.}]\S* is ).*/s;

export function hasQuotation(message: string): boolean {
  return QUOTATION.test(message);
}

function valuesInSecret({ data, stringData }: KubeObject): string[] {
  const decoded = Object.values(data ?? {}).map((value) => Buffer.from(String(value), 'base64').toString());
  return [...decoded, ...Object.values(stringData ?? {}).map(String)];
}

function secretsNamedBy({ metadata, spec }: KubeObject): Address[] {
  const found: Address[] = [];
  forEachString(spec, (name, path) => {
    const [key = '', parent = ''] = path.filter((step) => typeof step === 'string').reverse();
    if (!NAMES_SECRET.test(key === 'name' ? parent : key) || !/^[a-z0-9][-a-z0-9.]{0,252}$/.test(name)) return;
    const named = field(spec, ...path.slice(0, -1), 'namespace');
    const namespace = typeof named === 'string' ? named : metadata.namespace;
    if (namespace) found.push({ apiVersion: 'v1', kind: 'Secret', namespace, name });
  });
  return found;
}
