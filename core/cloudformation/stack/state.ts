import type { Mapping } from '../../contract/schema';
import type { Resource } from '../template/template';

export type ResourceAction = 'CREATE' | 'UPDATE' | 'DELETE';
export type ResourceStatus = `${ResourceAction}_${'IN_PROGRESS' | 'COMPLETE' | 'FAILED'}` | 'DELETE_SKIPPED';

export type StackStatus =
  | 'NOT_CREATED'
  | `${ResourceAction | 'ROLLBACK' | 'UPDATE_ROLLBACK'}_${'IN_PROGRESS' | 'COMPLETE' | 'FAILED'}`
  | `${'UPDATE' | 'UPDATE_ROLLBACK'}_COMPLETE_CLEANUP_IN_PROGRESS`;

/** One physical resource. */
export interface ResourceState {
  readonly logicalId: string;
  readonly type: string;
  readonly physicalId: string;
  readonly status: ResourceStatus;
  /** The properties that the resource's handler was last sent. */
  readonly properties: Mapping;
  readonly attributes: Mapping;
  readonly noEcho?: boolean;
  readonly dependsOn: readonly string[];
  readonly deletionPolicy?: Resource['DeletionPolicy'];
  readonly updateReplacePolicy?: Resource['UpdateReplacePolicy'];
}

/** Plain data: it survives JSON, and a `Stack` made from it carries on, even from the middle of an operation. */
export interface StackState {
  readonly stackId: string;
  status: StackStatus;
  /** By logical id. */
  resources: Record<string, ResourceState>;
  /** Physical resources that another has replaced. They go in the next cleanup. */
  replaced: ResourceState[];
  /** What a rollback returns to. Present from the start of an update until it has succeeded or been rolled back. */
  baseline?: Record<string, ResourceState>;
  /** The stack's parameters, with `NoEcho` values masked. */
  parameters: Record<string, string>;
  outputs: Record<string, string>;
  exports: Record<string, string>;
}

export interface StackEvent {
  readonly time: string;
  /** The stack's name, for an event of the stack itself. */
  readonly logicalId: string;
  readonly type: string;
  readonly status: ResourceStatus | StackStatus;
  readonly physicalId?: string;
  readonly reason?: string;
}

export const STACK_TYPE = 'AWS::CloudFormation::Stack';

export function emptyState(stackId: string): StackState {
  return { stackId, status: 'NOT_CREATED', resources: {}, replaced: [], parameters: {}, outputs: {}, exports: {} };
}

export function isSettled({ status }: ResourceState): boolean {
  return status === 'CREATE_COMPLETE' || status === 'UPDATE_COMPLETE';
}

export function isSameResource(a: ResourceState, b: ResourceState): boolean {
  return a.logicalId === b.logicalId && a.physicalId === b.physicalId;
}
