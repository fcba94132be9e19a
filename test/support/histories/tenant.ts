import type { LocalFunction } from '../../../scripts/local/lambda/function';
import { volumeClaim, withMetadata } from '../entries';
import type { Resource } from '../resource';
import { asText, widget } from '../samples';
import type { World } from '../world';
import { ANNEX, WIDGETS } from './design';

/** A second stack, which puts its data into the first one's Namespace and CRD while that has them. */
export class Tenant {
  private resource?: Resource;
  private held: { need: string; object; uid: string }[] = [];

  constructor(
    private readonly world: World,
    private readonly namespace: string,
    private readonly provider: LocalFunction,
  ) {}

  get isIn() {
    return this.resource !== undefined;
  }

  /** Says whether it has done either. */
  async comeOrGo(offered: object) {
    const { world, namespace } = this;
    if (this.resource) {
      expect(await this.resource.delete()).toSucceed();
      [this.resource, this.held] = [undefined, []];
      return true;
    }
    const objects = Object.entries({
      [ANNEX]: withMetadata(volumeClaim('tenant'), { namespace: `${namespace}-annex` }),
      [WIDGETS]: widget(`${namespace}.example.com`, 'tenant', {}, { namespace }),
    }).filter(([need]) => need in offered);
    if (objects.length === 0) return false;
    this.resource = world.resource('Tenant', { stack: world.uniqueName(), function: this.provider });
    expect(
      await this.resource.create({ ServiceTimeout: 300, Objects: asText(...objects.map(([, object]) => object)) }),
    ).toSucceed();
    this.held = await Promise.all(
      objects.map(async ([need, object]) => ({ need, object, uid: await this.uidOf(object) })),
    );
    return true;
  }

  /** Checks that its objects are the same ones, and gives what they keep in place. */
  async checkedNeeds() {
    for (const { object, uid } of this.held) expect(await this.uidOf(object)).toBe(uid);
    return this.held.map(({ need }) => need);
  }

  private async uidOf({ apiVersion, kind, metadata }) {
    const live = await this.world.kube.get(apiVersion, kind, metadata.namespace, metadata.name);
    return !live?.metadata.deletionTimestamp && live?.metadata.uid;
  }
}
