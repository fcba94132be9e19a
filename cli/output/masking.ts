import type { Claim } from '../../core/engine/claims/claim';
import { groupBy } from '../../core/objects/group-by';
import { isHelmRelease } from '../../core/objects/helm-release';
import { type Address, addressOf, groupKind, identity } from '../../core/objects/identity';
import { field, type KubeObject } from '../../core/objects/object';
import { findPlaceholders } from '../../core/objects/placeholders';
import type { Redactor } from '../../core/objects/redact';
import { mapStrings, type Path } from '../../core/objects/tree';

/** What may be shown of the text at a path. */
export type Masking = (text: string, path: Readonly<Path>) => string;

const HIDDEN = '(hidden)';
const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

/**
 * A live object may hold a secret's earlier value, which the redactor never saw. So where any of the claims puts a
 * secret into an object, only text that they spell out is shown.
 */
export function maskingFor(
  claims: readonly Claim[],
  redactor: Redactor,
  live: readonly KubeObject[] = [],
): (address: Address) => Masking {
  const items = groupBy(
    claims.flatMap((claim) => claim.items),
    ({ address }) => identity(address),
  );
  const contentsOf = (address: Address): unknown[] => items.get(identity(address))?.map(({ content }) => content) ?? [];
  // A chart may have put a secret's earlier value into any of its objects. The release's values still show what it was.
  for (const release of live.filter(isHelmRelease)) {
    for (const content of contentsOf(addressOf(release))) {
      mapStrings(content, (text, path) => {
        const earlier = findPlaceholders(text).secrets.size > 0 && field(release, ...path);
        if (typeof earlier === 'string') redactor.add(earlier);
      });
    }
  }
  return (address) => {
    const contents = contentsOf(address);
    const usesSecrets = findPlaceholders(contents).secrets.size > 0;
    const spelledOut = new Set<string>();
    if (usesSecrets || isHelmRelease(address)) mapStrings(contents, (text) => spelledOut.add(text));
    return (text, path) => {
      const isData = groupKind(address) === '/Secret' && (path[0] === 'data' || path.at(-1) === LAST_APPLIED);
      // Values that were set by hand often hold a password.
      const mayBeSecret = isHelmRelease(address) ? path[1] === 'values' : usesSecrets;
      return isData || (mayBeSecret && !spelledOut.has(text)) ? HIDDEN : redactor.redact(text);
    };
  };
}
