import { copyWith } from '../basics/copy-with';
import type { Session } from '../engine/session';
import { downloadChart } from './chart/fetch';
import type { Spec } from './chart/spec';
import { findHelm } from './program/binary';

/**
 * Downloads Helm and the chart until `ended`, while the engine takes the lock. Nothing waits for either or hears of its
 * failure until it is needed, which it never is for a rollback by Helm's history or an update that changes nothing.
 */
export async function startDownloads(session: Session, spec: Spec, ended: AbortSignal): Promise<void> {
  const deadline = copyWith(session.deadline, { signal: AbortSignal.any([session.deadline.signal, ended]) });
  // Placeholders are filled in later.
  const isKnown = ![spec.chart, spec.repository, spec.version].join().includes('{{');
  await Promise.allSettled([
    findHelm(deadline),
    isKnown && downloadChart(session.with({ deadline }), spec),
    // Helm's records are Secrets.
    session.discovery.find({ apiVersion: 'v1', kind: 'Secret' }),
  ]);
}
