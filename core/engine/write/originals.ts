import { idOf } from '../../objects/identity';
import { FIELD_MANAGER } from '../../objects/marks';
import type { KubeObject } from '../../objects/object';
import type { Item, Original } from '../claims/item';
import { noteOwnership } from '../claims/ledger';
import type { Session } from '../session/session';
import { ReplacedValues } from './replaced-values';

/** Stored in users' clusters. It writes the copy of an adopted Secret. */
const COPY_MANAGER = `${FIELD_MANAGER}-adoption`;

const storeFor = (session: Session, live: KubeObject): ReplacedValues =>
  new ReplacedValues(session, live, COPY_MANAGER);

/** Reads what the objects that are being adopted are now. Due before the claim is saved and they are written. */
export async function noteOriginals(session: Session, items: readonly Item[]): Promise<void> {
  const isDue = ({ ownership: { original } }: Item): boolean => !!original && Object.keys(original).length === 0;
  await session.client.each(session.isDryRun ? [] : items.filter(isDue), async (item) =>
    noteOwnership(item, { ...item.ownership, original: await (await session.driverOf(item.address)).original(item) }),
  );
}

/** The copy of a Secret stays beside it, as the values that a patch replaces do. */
export async function copyOf(session: Session, { address }: Item): Promise<Original | undefined> {
  const live = await session.objects.read(address);
  if (!live) return undefined;
  const { status: _status, ...value } = live;
  const [kept] = await storeFor(session, live).save([{ path: [], value }]);
  return { value: kept?.value, aside: kept?.aside };
}

/** Removes the copy of an adopted Secret, once no undo can need it. */
export async function discardCopy(session: Session, { ownership }: Item, live: KubeObject): Promise<void> {
  if (ownership.origin === 'adopted') await storeFor(session, live).discardIfUnused();
}

/** The copy of an object, or the live one itself if the copy is gone. */
export async function loadCopy(session: Session, live: KubeObject, original: Original): Promise<KubeObject> {
  const [kept] = await storeFor(session, live).load([{ path: [], ...original }]);
  const copy = (kept?.value as KubeObject | undefined) ?? live;
  // Others can write the copy of a Secret, which must not lead to another object.
  return idOf(copy) === idOf(live) ? copy : live;
}
