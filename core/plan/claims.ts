import type { Claim } from '../engine/claims/claim';
import { type Listed, listingOf } from '../engine/claims/listing';
import { ClaimStore } from '../engine/claims/store';

/** The cluster's claims, with what is saved or removed kept in memory. */
export class DryRunClaims extends ClaimStore {
  private readonly changed = new Map<string, Claim | undefined>();
  /** Every claim that was read or saved. */
  readonly seen: Claim[] = [];
  private stored?: Promise<Listed[]>;

  override async list(): Promise<Listed[]> {
    const stored = await (this.stored ??= super.list());
    const listed = (claim: Claim): Listed => ({
      ...claim,
      ...listingOf(claim),
      format: 0,
      revision: '',
      chunks: 0,
    });
    const changed = [...this.changed.values()].flatMap((claim) => (claim ? listed(claim) : []));
    return [...stored.filter(({ key }) => !this.changed.has(key)), ...changed];
  }

  override async load(key: string): Promise<Claim | undefined> {
    const claim = this.changed.has(key) ? structuredClone(this.changed.get(key)) : await super.load(key);
    if (claim) this.seen.push(claim);
    return claim;
  }

  override async save(claim: Claim): Promise<void> {
    this.seen.push(claim);
    // A copy of its head, as a claim may move to another key.
    this.changed.set(claim.key, { ...claim });
  }

  override async removeStrayChunks(): Promise<void> {}

  override async remove(key: string): Promise<void> {
    this.changed.set(key, undefined);
  }
}
