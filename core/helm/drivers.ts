import { objectDriver } from '../engine/object-driver';
import type { LoadDriver } from '../engine/session/session';
import { isHelmRelease } from '../objects/helm-release';
import type { Kind } from '../objects/identity';

/** Loaded on first use, so that an event without a chart never pays for Helm. */
const helmDriver: LoadDriver = async (session) => (await import('./driver')).releaseDriver(session);

/** What the doors hand to the engine. */
export function drivers(kind: Kind): LoadDriver {
  return isHelmRelease(kind) ? helmDriver : objectDriver;
}
