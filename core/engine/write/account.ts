import { NotYet, retry } from '../../net/retry';
import { displayName } from '../../objects/identity';
import { accountOf } from '../../objects/order';
import { mayBeUndo } from '../claims/claim';
import type { Write } from '../session/driver';
import type { Session } from '../session/session';

const ACCOUNT_LAG_MS = 10_000;

/** A token Secret needs its ServiceAccount. Another resource may be creating that, as Kubernetes does for `default`. */
export async function awaitAccount(session: Session, { item, object, direction }: Write): Promise<void> {
  const account = accountOf(object, item.address.namespace);
  if (!account) return;
  const missing = new NotYet(`its ${displayName(account)} does not exist, so Kubernetes would delete it at once`, {
    retryForMs: ACCOUNT_LAG_MS,
    remedy: 'Add that account, or make this resource depend on the one that has it.',
  });
  await retry(session.deadline, async () => (await session.objects.read(account, 'metadata')) ?? missing).catch(
    (error: unknown) => {
      if (!mayBeUndo(direction) && account.name !== 'default') throw error;
    },
  );
}
