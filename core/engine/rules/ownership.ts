import { isRetained, STACK_ANNOTATION } from '../../objects/marks';
import type { KubeObject } from '../../objects/object';
import { isSystemObject } from '../../objects/system';
import { isLive, type Item } from '../claims/claim';
import { type Holding, isRecorded } from '../claims/holdings';
import { describeOwner, stackName } from '../request';

export interface OwnershipFacts {
  readonly item: Item;
  readonly live: KubeObject | undefined;
  /** The claims that list its name. */
  readonly holdings: readonly Holding[];
  readonly stackId: string;
  readonly adopt: boolean;
}

export interface Ownership {
  /** Absent if the object is not the stack's to write. */
  readonly origin?: Item['origin'];
  readonly why: string;
}

/** Whose an object is, for a stack that wants to write it. */
export function decideOwnership({ item, live, holdings, stackId, adopt }: OwnershipFacts): Ownership {
  const isSystem = isSystemObject(item.address);
  if (!live || live.metadata.deletionTimestamp) return { origin: isSystem ? 'system' : 'created', why: 'it is new' };
  const recorded = holdings.filter((holding) => isRecorded(holding, live));
  // A namespace that CreateNamespace merely found is no more ours than before.
  const ours = recorded.find(
    ({ claim, item }) => claim.stackId === stackId && (item.role !== 'implied' || item.origin === 'created'),
  );
  if (ours) return { origin: ours.item.origin, why: 'the stack has it already' };
  if (item.role === 'implied') return { origin: 'system', why: 'it is used as it is' };
  const heldElsewhere = recorded.some(({ claim, item }) => isLive(claim) && item.role !== 'implied');
  if (isSystem && (adopt || !heldElsewhere)) return { origin: 'system', why: 'Kubernetes made it' };
  if (adopt) return { origin: 'adopted', why: 'Adopt is set' };
  return { why: ownerOf(live, holdings, stackId) };
}

function ownerOf(live: KubeObject, holdings: readonly Holding[], stackId: string): string {
  const holder = holdings.find((holding) => isRecorded(holding, live));
  if (holder) return `held by ${describeOwner(holder.claim)}`;
  const { annotations = {}, ownerReferences = [], managedFields = [] } = live.metadata;
  if (isRetained(live)) return 'retained when it left a stack';
  const release = annotations['meta.helm.sh/release-name'];
  if (release) return `held by Helm release ${release}`;
  if (ownerReferences[0]) return `held by ${ownerReferences[0].kind} ${ownerReferences[0].name}`;
  const managers = [...new Set(managedFields.filter((entry) => !entry.subresource).map((entry) => entry.manager))];
  const writer = managers.length > 0 ? `written by ${managers.join(' and ')}` : 'owner unknown';
  if (holdings.some(({ claim, item }) => claim.stackId === stackId && item.uid)) {
    return `recreated outside the stack, ${writer}`;
  }
  const mark = annotations[STACK_ANNOTATION];
  return mark ? `${writer}, with the mark of stack ${stackName(mark)}` : writer;
}
