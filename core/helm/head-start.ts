import type { Desired } from '../engine/apply/desired';
import type { Session } from '../engine/session';
import { copyWith } from '../objects/copy-with';
import { isHelmRelease } from '../objects/helm-release';
import type { KubeObject } from '../objects/object';
import { findHelm } from './binary';
import { downloadChart } from './chart';
import { specOf } from './spec';

/**
 * Downloads Helm and the chart until `ended`, while the engine takes the lock. Nothing waits for either or hears of its
 * failure until it is needed, which it never is for a rollback by Helm's history or an update that changes nothing.
 */
export async function startDownloads(session: Session, desired: Desired, ended: AbortSignal): Promise<void> {
  const deadline = copyWith(session.deadline, { signal: AbortSignal.any([session.deadline.signal, ended]) });
  await Promise.allSettled([findHelm(deadline), startChart(session.with({ deadline }), desired)]);
}

async function startChart(session: Session, desired: Desired): Promise<void> {
  const items = await desired.items(new Map(), session.deadline);
  const spec = specOf(items.find(({ address }) => isHelmRelease(address))?.content as KubeObject);
  // Placeholders are filled in later.
  if (![spec.chart, spec.repository, spec.version].join().includes('{{')) await downloadChart(session, spec);
}
