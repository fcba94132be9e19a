import { type Detail, Objects } from '../kube/objects';
import { isHelmRelease } from '../objects/helm-release';
import type { Address } from '../objects/identity';
import type { KubeObject } from '../objects/object';
import type { Session } from './session';

/** Loaded on first use, so that a stack without charts never pays for Helm. */
export function helmDriver(): Promise<typeof import('../helm/driver')> {
  return import('../helm/driver');
}

/** The verbs that claims and ownership need, for Helm releases too. */
export class ObjectsAndReleases extends Objects {
  constructor(private readonly session: Session) {
    super(session.client, session.discovery);
  }

  override async read(address: Address, detail?: Detail): Promise<KubeObject | undefined> {
    if (!isHelmRelease(address)) return super.read(address, detail);
    return (await helmDriver()).readRelease(this.session, address);
  }

  override async merge(live: KubeObject, patch: Parameters<Objects['merge']>[1]): Promise<KubeObject> {
    if (!isHelmRelease(live)) return super.merge(live, patch);
    return (await helmDriver()).markRelease(this.session, live, patch.metadata ?? {});
  }

  override async remove(live: KubeObject): Promise<boolean> {
    if (!isHelmRelease(live)) return super.remove(live);
    await (await helmDriver()).uninstall(this.session, live);
    return true;
  }
}
