import { Token } from 'aws-cdk-lib';
import { Construct } from 'constructs';
import { mapChildren } from '../../core/objects/tree';
import { isIntrinsic } from '../core/plain';

interface Cdk8sConstruct {
  toJson(): unknown;
}

/** A `Chart` or an `ApiObject`, known by its form so that the library needs no cdk8s. */
export function isCdk8s(value: unknown): value is Cdk8sConstruct {
  return Construct.isConstruct(value) && typeof Reflect.get(value, 'toJson') === 'function';
}

export function documentsOf(construct: Cdk8sConstruct): unknown[] {
  return [construct.toJson()].flat().map(withTokens);
}

/** cdk8s calls `resolve()` on whatever has it, which turns `Fn.conditionIf` and its like into plain mappings. */
function withTokens(value: unknown): unknown {
  return isIntrinsic(value) && !('Ref' in value) ? Token.asAny(value) : mapChildren(value, [], withTokens);
}
