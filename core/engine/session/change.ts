import { groupBy } from '../../basics/group-by';
import { type Address, displayName, identity, namespaceAddress } from '../../objects/identity';

export type Action = 'created' | 'configured' | 'unchanged' | 'recreated' | 'patched' | 'restored' | 'kept' | 'deleted';

/** What an operation did with one object. */
export interface Change {
  readonly action: Action;
  readonly address: Address;
  readonly why?: string;
}

/** What the user should know although the operation succeeded. With an address, it says why that object stays. */
export interface Notice {
  readonly address?: Address;
  readonly text: string;
}

/** A long list would push the other causes out of the reason. The log has every name. */
const NAMES_SHOWN = 12;

/** One sentence for each cause. What went with its namespace after all is left out. */
export function summarize(notices: readonly Notice[], changes: readonly Change[]): string[] {
  const deleted = new Set(changes.filter(({ action }) => action === 'deleted').map(({ address }) => identity(address)));
  const isGone = (address: Address): boolean =>
    [address, namespaceAddress(address.namespace ?? '')].some((one) => deleted.has(identity(one)));
  const standing = notices.filter(({ address }) => !address || !isGone(address));
  return [...groupBy(standing, ({ text }) => text)].map(([text, group]) => {
    const names = new Set(group.flatMap(({ address }) => (address ? displayName(address) : [])));
    const more = names.size > NAMES_SHOWN ? ` and ${names.size - NAMES_SHOWN} more` : '';
    return names.size > 0 ? `Left ${[...names].slice(0, NAMES_SHOWN).join(', ')}${more}: ${text}.` : text;
  });
}
