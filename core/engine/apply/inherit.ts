import type { LiveObjects } from '../../kube/objects';
import { identity } from '../../objects/identity';
import { type Claim, isUndo, type Output } from '../claims/claim';
import { type Holding, holdingsIn } from '../claims/holdings';
import { type Item, needsOfAll, type Progress, withoutOriginal } from '../claims/item';
import { producerOf } from '../rules/references';
import { inheritedValues } from '../write/patch';

type HoldingsOf = (item: Item) => Holding[];
type ProgressOf = (item: Item) => Progress;

/** The claim with what other claims know of its items, and the cluster cannot tell. */
export function inheriting(
  claim: Claim,
  live: LiveObjects,
  others: readonly Claim[],
  progressOf: ProgressOf = () => ({}),
): Claim {
  const holdingsOf = holdingsIn(others);
  const inStack: HoldingsOf = (item) => holdingsOf(item).filter((one) => one.claim.stackId === claim.stackId);
  const items = claim.items.map((item) => {
    if (item.wanted.mode === 'Patch') return withReplacedValues(item, holdingsOf(item));
    return item.members?.length === 0
      ? withEarlierMembers(item, inStack(item), progressOf, isUndo(claim.direction))
      : item;
  });
  const gone = items.filter(
    ({ address, wanted, progress }) => wanted.mode === 'CreateOnly' && progress.ready && !live.has(identity(address)),
  );
  const outputs = Object.entries(claim.outputs).map(
    ([name, output]) => [name, withEarlierValue(output, gone, holdingsOf)] as const,
  );
  return { ...claim, items, needs: needsOfAll(items), outputs: Object.fromEntries(outputs) };
}

function withReplacedValues(patch: Item, holdings: readonly Holding[]): Item {
  return { ...patch, ownership: { ...patch.ownership, before: inheritedValues(holdings.map(({ item }) => item)) } };
}

/** Until a release has been rendered, it has the members that it had. */
function withEarlierMembers(
  release: Item,
  holdings: readonly Holding[],
  progressOf: ProgressOf,
  isUndone: boolean,
): Item {
  const oldestFirst = holdings
    .toReversed()
    .flatMap(
      ({ claim, item }) => (claim.state === 'applied' && !isUndone ? withoutOriginal(item) : item).members ?? [],
    );
  const members = new Map(
    oldestFirst.map((member) => [identity(member.address), { ...member, progress: progressOf(member) }]),
  );
  return { ...release, members: [...members.values()] };
}

/** An output of an object that ran once and is gone keeps its value. */
function withEarlierValue(output: Output, gone: readonly Item[], holdingsOf: HoldingsOf): Output {
  const producer = producerOf(output, gone);
  const known = (producer ? holdingsOf(producer) : []).flatMap(({ claim }) => Object.values(claim.outputs));
  const same = known.find(
    ({ address, jsonPath, value }) =>
      value && jsonPath === output.jsonPath && identity(address) === identity(output.address),
  );
  return { ...output, value: output.value ?? same?.value };
}
