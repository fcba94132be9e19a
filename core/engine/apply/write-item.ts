import type { Adoption, CommonProperties } from '../../contract/common';
import { ApiError } from '../../kube/errors';
import type { LiveObjects } from '../../kube/objects';
import { identity } from '../../objects/identity';
import type { KubeObject } from '../../objects/object';
import { statusPrintOf } from '../../readiness/freshness';
import { blamingGuesses } from '../../schemas/guesses';
import { type Claim, isInverse } from '../claims/claim';
import type { Item } from '../claims/item';
import { noteProgress } from '../claims/ledger';
import { leavesAlone, liveVersionOf } from '../rules/inverse';
import type { Session } from '../session/session';
import { renderFor } from '../write/gone-secrets';
import { setPatch } from '../write/patch';
import type { Values } from '../write/render';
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
  const live = input.live.get(identity(item.address));
  const { direction } = claim;
  const write = { claim, item, live, adopt, prune, direction, isInverse: isInverse(direction) };
  // A release is asked all the same, as its claim must list its members.
  if (!item.members && leavesAlone(write)) {
    noteProgress(item, { untouched: true, ready: !live || undefined });
    return waitFor ? session.objects.read(item.address) : live;
  }
  if (mode === 'Patch' && !(await session.objects.read(item.address, 'metadata'))) return undefined;
  if (scopeUnknown)
    await session.ledger.recordScope(claim, item, (await session.discovery.require(item.address)).namespaced);

  const rendered = await renderFor(session, write, item, values);
  if (!rendered) return void noteProgress(item, { ready: true });
  if (mode === 'Patch') {
    const patched = await setPatch(session, { claim, item, owner: claim }, rendered.object);
    if (patched) session.record('patched', item.address);
    noteWritten(item, patched);
    return patched;
  }
  const driver = await session.driverOf(item.address);
  const written = await driver
    .write({ ...write, ...rendered, schemaIsFresh: sequence.hasCrdOf(item) })
    .catch(async (error: unknown) => Promise.reject(await namingGuesses(session, item, error)));
  // What an undo has passed by is for the Delete of another resource to restore, if that has written it.
  if (leavesAlone(write) || (write.isInverse && written.action === 'kept')) noteProgress(item, { untouched: true });
  else noteWritten(item, written.object);
  // What was left as it is has been named, and is not waited for.
  if (written.action === 'kept') noteProgress(item, { ready: true });
  else session.record(written.action, item.address);
  // An object that was left alone has been read without its status.
  return waitFor && mode === 'CreateOnly' && live ? session.objects.read(item.address) : written.object;
}

/** Notes whether a write has changed the object from what it was before the update. */
export function noteWritten(item: Item, object: KubeObject | undefined): void {
  const untouched = item.progress.versionBefore === liveVersionOf(object) || undefined;
  noteProgress(item, { untouched, statusAtWrite: statusPrintOf(object) });
}

async function namingGuesses(session: Session, { wanted }: Item, error: unknown): Promise<unknown> {
  if (!wanted.untyped || !(error instanceof ApiError)) return error;
  const { guessed } = await session.schemas.restoreTypes(wanted.content as KubeObject, wanted.types);
  const guesses = guessed.map((path) => ({ path, type: 'number or boolean' }));
  return blamingGuesses(error, 'content', guesses);
}
