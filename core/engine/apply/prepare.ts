import { type Claim, type Head, isLive } from '../claims/claim';
import type { PhysicalId } from '../claims/physical-id';
import type { Request } from '../request';
import { type Lineage, storedSources, succeed } from '../rules/succession';
import type { Session } from '../session';
import type { Desired } from './desired';
import { locate } from './locate';
import { resolveReferences } from './references';

export interface Prepared {
  readonly claim: Claim;
  readonly pruned?: Claim;
  /** The resource's stored claims that were read on the way. */
  readonly earlier: readonly Claim[];
}

/** Works out the claim that a request stands for. Writes nothing. */
export async function prepare(
  session: Session,
  request: Request,
  held: PhysicalId | undefined,
  own: readonly Head[],
  desired: Desired,
): Promise<Prepared> {
  const load = async (matches: (head: Head) => boolean): Promise<Claim | undefined> => {
    const head = own.find((head) => isLive(head) && matches(head));
    return head && session.claims.load(head.key);
  };
  const begun = await load(({ requestId, digest }) => requestId === request.id && digest === desired.digest);
  if (begun) return { claim: begun, earlier: [begun] };

  const [current, reverted] = await Promise.all([
    load(({ key }) => key === held?.key),
    load(({ key, digest }) => key === held?.replaced && digest === desired.digest),
  ]);
  const lineage: Lineage = { current, reverted };
  const earlier = [current, reverted].filter((claim) => claim !== undefined);
  const wereApplied = earlier.some(({ digest, fallback }) => [digest, fallback?.digest].includes(desired.digest));
  const items = await desired.items(storedSources(earlier), session.deadline, wereApplied);
  await locate(session, items, desired.properties.Namespace);
  const { outputs, secrets } = resolveReferences(items, desired.properties);
  return { ...succeed(request, held, lineage, desired, { items, outputs, secrets }), earlier };
}
