import type { Mapping } from '../../../core/contract/schema';
import type { LocalCloud } from '../cloud';

export interface StandInContext {
  readonly cloud: LocalCloud;
  /** The name in the resource's `nameProperty`, or the one that was generated for it. */
  readonly name: string;
  /** The `cdk.out` folders that hold the templates' assets. */
  readonly assets?: string | readonly string[];
  /** Variables that every function gets unless its template sets them. */
  readonly env?: Readonly<Record<string, string>>;
}

export interface Made {
  /** What `Ref` gives. Default: the name. */
  readonly physicalId?: string;
  readonly attributes?: Mapping;
}

/** What one of AWS's resource types does to the local cloud. To add one, write its file and list it in `index.ts`. */
export interface StandIn<Properties> {
  /** The property that names the resource. Changing it replaces the resource. */
  readonly nameProperty?: keyof Properties & string;
  /** Creates the resource or updates it. Another physical id than before is a replacement. */
  put(properties: Properties, context: StandInContext): Made | Promise<Made>;
  remove?(properties: Properties, context: StandInContext): void;
}
