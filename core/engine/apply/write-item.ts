import type { Adoption, CommonProperties } from '../../contract/common';
import type { LiveObjects } from '../../kube/objects';
import { identity } from '../../objects/identity';
import type { KubeObject } from '../../objects/object';
import type { Claim } from '../claims/claim';
import type { Item } from '../claims/item';
import { noteProgress } from '../claims/ledger';
import type { Session } from '../session/session';
import { setPatch } from '../write/patch';
import { render, type Values } from '../write/render';
import type { Sequence } from './sequence';

/** A claim that has been stored, and all that writing its items takes. */
export interface RolloutInput {
  readonly claim: Claim;
  readonly sequence: Sequence;
  readonly values: Values;
  /** The objects as the ownership check saw them. */
  readonly live: LiveObjects;
  readonly adopt: Adoption;
  readonly prune: CommonProperties['Prune'];
}

/** Does what an item's mode asks for, and gives its object. Undefined if there is none to read or patch. */
export async function writeItem(session: Session, input: RolloutInput, item: Item): Promise<KubeObject | undefined> {
  const { claim, sequence, values, adopt, prune } = input;
  const { mode, scopeUnknown, waitFor } = item.wanted;
  if (mode === 'Read') return session.objects.read(item.address);
  if (mode === 'Patch' && !(await session.objects.read(item.address, 'metadata'))) return undefined;
  if (scopeUnknown)
    await session.ledger.recordScope(claim, item, (await session.discovery.require(item.address)).namespaced);

  const object = await render(session, item, values);
  if (mode === 'Patch') {
    const patched = await setPatch(session, { claim, item, owner: claim }, object);
    if (patched) session.record('patched', item.address);
    return patched;
  }
  const live = input.live.get(identity(item.address));
  const terms = { adopt, prune, direction: claim.direction, schemaIsFresh: sequence.hasCrdOf(item) };
  const written = await (await session.driverOf(item.address)).write({ claim, item, object, live, ...terms });
  // What was left as it is has been named, and is not waited for.
  if (written.action === 'kept') noteProgress(item, { ready: true });
  else session.record(written.action, item.address);
  // An object that was left alone has been read without its status.
  return waitFor && mode === 'CreateOnly' && live ? session.objects.read(item.address) : written.object;
}
