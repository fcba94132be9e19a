import { Failure } from '../../contract/failure';
import { mayBeUndo } from '../../engine/claims/claim';
import { Awaited, type Observation, type Write } from '../../engine/session/driver';
import type { Session } from '../../engine/session/session';
import { explain } from '../../engine/wait/explain';
import { redacted } from '../../engine/wait/redacted';
import { patienceOfUndo } from '../../engine/wait/waiting';
import { Watcher } from '../../engine/wait/watcher';
import { OutOfTime } from '../../net/deadline';
import { displayName } from '../../objects/identity';
import type { Call } from '../gateway/calls';
import { observeRelease } from '../record/observe';
import { readRelease } from '../record/release';

/** The wait ends this much sooner than Helm is stopped, so that its own cause is the one reported. */
const MARGIN_MS = 500;

/** The objects did not become ready, so the hooks after them have not run. It is explained once Helm has ended. */
export class HooksHeldBack extends Failure {
  constructor(readonly explained: () => Promise<Failure>) {
    super('its objects did not become ready.');
  }
}

/** Returns once the objects of the pending revision are ready. An undo goes on without that, after a while. */
export async function awaitObjects(session: Session, request: Write, call: Call): Promise<void> {
  const mayUndo = mayBeUndo(request.direction);
  const since = Date.now();
  const available = session.deadline.remainingMs() - session.options.graceMs - MARGIN_MS;
  const bounded = session.within(mayUndo ? patienceOfUndo(session, 0.25) : available);
  const live = await readRelease(session, request.item.address);
  if (!live) return;
  const item = { ...request.item, progress: { writtenAt: since } };
  const awaited = new Awaited(item);
  let seen = { state: 'waiting', message: 'its objects are not ready' } as Observation;
  await Watcher.use(bounded, async (watcher) => {
    while (!call.isAbandoned()) {
      const before = seen.message;
      seen = await redacted(session, awaited, await observeRelease(bounded, awaited, live), request.claim.items);
      if (seen.state !== 'waiting') break;
      if (seen.message !== before)
        session.options.log({ action: 'waiting', object: displayName(item.address), why: seen.message });
      if (!(await watcher.pause([{ address: item.address, ...seen }]))) break;
    }
  }).catch((error: unknown) => {
    if (!(error instanceof OutOfTime)) throw error;
  });
  if (seen.state === 'ready' || mayUndo) return;
  const { state, ...unfinished } = seen;
  throw new HooksHeldBack(async () => {
    const circumstances = state === 'failed' ? {} : { since };
    const why = await explain(session, [{ address: item.address, ...unfinished }], request.claim.items, circumstances);
    return state === 'failed'
      ? new Failure(why)
      : new OutOfTime(why, { remedy: "If it needs the chart's post-install or post-upgrade hook, set Wait to false." });
  });
}
