import type { LocalFunction } from '../../../scripts/local/lambda/function';
import { volumeClaim, withMetadata } from '../entries';
import type { Resource } from '../resource';
import { asText, widget } from '../samples';
import type { World } from '../world';
import { ANNEX, WIDGETS } from './catalogue';
import type { Observer } from './observer';

export const TENANT = 'tenant';

/** A second stack, which puts its data into the first one's Namespace and CRD while that has them. */
export class Tenant {
  /** What its objects keep in place. */
  needs: string[] = [];
  private resource?: Resource;

  constructor(
    private readonly world: World,
    private readonly namespace: string,
    private readonly provider: LocalFunction,
    private readonly observer: Observer,
  ) {}

  /** Says whether it has done either. */
  async comeOrGo(offered: object) {
    const { world, namespace, observer } = this;
    if (this.resource) {
      await observer.commit(TENANT, []);
      expect(await this.resource.delete()).toSucceed();
      [this.resource, this.needs] = [undefined, []];
      return true;
    }
    const all = {
      [ANNEX]: withMetadata(volumeClaim(TENANT), { namespace: `${namespace}-annex` }),
      [WIDGETS]: widget(`${namespace}.example.com`, TENANT, {}, { namespace }),
    };
    this.needs = Object.keys(all).filter((need) => need in offered);
    if (this.needs.length === 0) return false;
    const objects = this.needs.map((need) => all[need]);
    this.resource = world.resource('Tenant', { stack: world.uniqueName(), function: this.provider });
    expect(await this.resource.create({ ServiceTimeout: 300, Objects: asText(...objects) })).toSucceed();
    await observer.commit(
      TENANT,
      objects.map((object) => ({ object })),
    );
    return true;
  }
}
