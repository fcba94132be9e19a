import { SizeRoundingBehavior, type Size } from 'aws-cdk-lib';
import type { Construct } from 'constructs';
import type { Mapping } from '../../core/contract/schema';
import { field } from '../../core/objects/object';
import type { Patch, PersistentVolumeClaimSpec } from '../api';
import { merge } from '../core/merge';
import { plain } from '../core/plain';
import { invalid } from '../errors';
import { kubernetesFields } from '../core/kubernetes-shapes';
import type { ShapeOf } from '../core/shapes';
import { fieldsOf, K8sObject, type OwnProps, type TypedOptions } from './typed';

export interface K8sPersistentVolumeClaimProps
  extends TypedOptions<Patch<PersistentVolumeClaimSpec>>, PersistentVolumeClaimSpec {
  /**
   * Short for `resources.requests.storage`, such as `'10Gi'`.
   * @default - as `resources` says
   */
  readonly storage?: Size | string;
  /** @default ['ReadWriteOnce'] */
  readonly accessModes?: readonly string[];
}

const PROPS: ShapeOf<OwnProps<K8sPersistentVolumeClaimProps>> = {
  ...kubernetesFields<PersistentVolumeClaimSpec>('v1/PersistentVolumeClaim', 'spec'),
  storage: true,
};

/** A PersistentVolumeClaim. Set `retain` to keep it, and its data, when the construct goes. */
export class K8sPersistentVolumeClaim extends K8sObject {
  declare readonly kind: 'PersistentVolumeClaim';

  constructor(scope: Construct, id: string, props: K8sPersistentVolumeClaimProps) {
    super(scope, id, 'PersistentVolumeClaim', props, PROPS);
    const { storage, ...fields } = fieldsOf(props);
    const defaults = {
      accessModes: this._isWhole ? ['ReadWriteOnce'] : undefined,
      resources: storage && { requests: { storage: typeof storage === 'string' ? storage : quantity(storage) } },
    };
    this._define(merge(defaults, plain(fields)) as Mapping);
    if (this._isWhole && !field(this._object, 'spec', 'resources')) {
      throw invalid(this, 'the claim has no size', "Set storage, such as '10Gi'.");
    }
  }
}

function quantity(size: Size): string {
  const mebibytes = size.toMebibytes({ rounding: SizeRoundingBehavior.NONE });
  return mebibytes % 1024 === 0 ? `${mebibytes / 1024}Gi` : `${mebibytes}Mi`;
}
