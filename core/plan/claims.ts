import type { Claim } from '../engine/claims/claim';
import { type Listed, printsOf } from '../engine/claims/listing';
import { ClaimStore } from '../engine/claims/store';

/** The cluster's claims, with what is saved or removed kept in memory. */
export class DryRunClaims extends ClaimStore {
  private readonly changed = new Map<string, Claim | undefined>();
  private stored?: Promise<Listed[]>;

  override async list(): Promise<Listed[]> {
    const stored = await (this.stored ??= super.list());
    const listed = (claim: Claim): Listed => ({
      ...claim,
      listsMembers: true,
      ...printsOf(claim),
      format: 0,
      revision: '',
      chunks: 0,
    });
    const changed = [...this.changed.values()].flatMap((claim) => (claim ? listed(claim) : []));
    return [...stored.filter(({ key }) => !this.changed.has(key)), ...changed];
  }

  override async load(key: string): Promise<Claim | undefined> {
    return this.changed.has(key) ? structuredClone(this.changed.get(key)) : super.load(key);
  }

  override async save(claim: Claim): Promise<void> {
    // A copy of its head, as a claim may move to another key.
    this.changed.set(claim.key, { ...claim });
  }

  override async remove(key: string): Promise<void> {
    this.changed.set(key, undefined);
  }
}
