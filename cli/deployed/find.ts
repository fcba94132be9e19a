import { groupBy } from '../../core/basics/group-by';
import { emptyState, type ResourceState, type StackState } from '../../core/cloudformation/stack/state';
import { Failure } from '../../core/contract/failure';
import { type Claim, isLive, newestFirst } from '../../core/engine/claims/claim';
import type { Listed } from '../../core/engine/claims/listing';
import { stackName } from '../../core/engine/claims/request';
import type { Session } from '../../core/engine/session/session';
import { RecordStore, type StackRecord } from './record';

/** A stack as the cluster knows it. */
export interface Deployed {
  /**
   * For a stack that CloudFormation deployed, the state comes from its claims, so it has no properties, order or
   * policies.
   */
  readonly state: StackState;
  /** Absent for a stack of CloudFormation's. */
  readonly record?: StackRecord;
  /** Every claim in the cluster. */
  readonly listing: readonly Listed[];
}

/** `stack` is a name or an id. A stack that `apply` made wins over CloudFormation's stack of the same name. */
export async function findStack(
  session: Session,
  stack: string,
  store = new RecordStore(session, stackName(stack)),
): Promise<Deployed | undefined> {
  const [record, listing] = await Promise.all([store.load(), session.claims.list()]);
  record?.noEcho?.forEach((value) => session.options.redactor.add(value));
  const isMeant = (id: string): boolean => stack === id || stack === stackName(id);
  if (record && isMeant(record.state.stackId)) return { state: resumed(record, listing), record, listing };

  const claims = listing.filter((head) => isLive(head) && head.stackId.startsWith('arn:') && isMeant(head.stackId));
  const [id, ...others] = new Set(claims.map(({ stackId }) => stackId));
  if (id === undefined) return undefined;
  if (others.length > 0) {
    throw new Failure(`Several stacks named ${stack} have objects here: ${[id, ...others].join(', ')}`, {
      remedy: 'Give the ARN of one as --stack-name.',
    });
  }
  const held = [...groupBy(claims.sort(newestFirst), ({ logicalId }) => logicalId)].map(
    ([logicalId, heads]): [string, ResourceState] => {
      const { type, physicalId, state } = heads.find((head) => head.state === 'applied') ?? (heads[0] as Listed);
      const status = state === 'applied' ? 'UPDATE_COMPLETE' : 'UPDATE_FAILED';
      return [logicalId, { logicalId, type, physicalId, status, properties: {}, attributes: {}, dependsOn: [] }];
    },
  );
  return { state: { ...emptyState(id), resources: Object.fromEntries(held) }, listing };
}

/** The claim that a stack holds for a resource. */
export function heldBy({ state, listing }: Deployed, { physicalId }: ResourceState): Listed | undefined {
  return listing.find((head) => head.stackId === state.stackId && head.physicalId === physicalId && isLive(head));
}

/** All of a stack's claims, those of failed and replaced resources included. */
export function claimsOf(session: Session, { state, listing }: Deployed): Promise<Claim[]> {
  return session.claims.loadAll(listing.filter(({ stackId }) => stackId === state.stackId));
}

/**
 * The state from which to resume an interrupted run. A Create that has stored its claim is continued by an Update, so
 * that its objects are not deleted only to be created again.
 */
function resumed({ state, requests }: StackRecord, listing: readonly Listed[]): StackState {
  for (const resource of Object.values(state.resources)) {
    if (resource.status !== 'CREATE_IN_PROGRESS' && resource.status !== 'CREATE_FAILED') continue;
    const claim = listing.find((head) => isLive(head) && head.requestId === requests[resource.logicalId]);
    if (claim)
      state.resources[resource.logicalId] = { ...resource, physicalId: claim.physicalId, status: 'UPDATE_FAILED' };
  }
  if (state.status.startsWith('ROLLBACK_')) state.status = 'CREATE_FAILED';
  else if (/^(UPDATE_ROLLBACK|DELETE)_(FAILED|IN_PROGRESS)/.test(state.status)) state.status = 'UPDATE_FAILED';
  return state;
}
