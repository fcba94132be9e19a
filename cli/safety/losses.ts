import { Deployment, isUpToDate } from '../../core/cloudformation/stack/deployment';
import type { StackState } from '../../core/cloudformation/stack/state';
import type { Lookup } from '../../core/cloudformation/template/evaluate';
import { own, type TemplateSource } from '../../core/cloudformation/template/template';
import { isWhole, withMembers } from '../../core/engine/claims/item';
import type { Session } from '../../core/engine/session/session';
import { isHelmRelease } from '../../core/objects/helm-release';
import { identity } from '../../core/objects/identity';
import { dataLossOf, mayHoldData } from '../data-loss';
import { claimsOf, type Deployed } from '../deployed/find';
import type { Row } from '../output/report';
import { type Intent, Planner } from '../planner';
import type { Input } from '../template/input';
import { listedBy } from './listed-objects';

/**
 * The rows of the plan that delete data. `source` is the template as it will be run. A plan takes about as long as the
 * run, so none is made if nothing changes, or if no object that the run could delete may hold data.
 */
export async function lossesOf(
  session: Session,
  deployed: Deployed | undefined,
  intent: Intent,
  source: TemplateSource,
): Promise<Row[]> {
  if (deployed && isUnchanged(deployed.state, source, intent.input)) return [];
  if (!mayRecreateAdopted(source) && !(deployed && (await mayHaveData(session, deployed)))) return [];
  const rows = await new Planner(session, deployed, intent).run();
  const unplanned = deployed ? await unplannedLosses(session, deployed, intent, rows) : [];
  return [...rows.filter(({ dataLoss }) => dataLoss), ...unplanned];
}

function isUnchanged(state: StackState, source: TemplateSource, input: Input): boolean {
  const lookup: Lookup = (name) => (name === 'AWS::StackId' ? state.stackId : input.lookup(name));
  const deployment = new Deployment(source, input.parameters, state, lookup);
  const isLeftAlone = (id: string): boolean => {
    const current = own(state.resources, id);
    try {
      return current !== undefined && isUpToDate(current, deployment.wanted(id));
    } catch {
      // The resource uses an attribute that only this run will bring.
      return false;
    }
  };
  const ids = [...deployment.graph.keys()];
  return state.replaced.length === 0 && ids.length === Object.keys(state.resources).length && ids.every(isLeftAlone);
}

/** The only way in which a run deletes an object that the stack does not have yet. */
function mayRecreateAdopted({ template }: TemplateSource): boolean {
  return Object.values(template.Resources).some(({ Properties }) => {
    const text = JSON.stringify(Properties);
    return text.includes('"Adopt":') && text.includes('"recreate":');
  });
}

async function mayHaveData(session: Session, deployed: Deployed): Promise<boolean> {
  const items = withMembers((await claimsOf(session, deployed)).flatMap(({ items }) => items));
  // The claim of a release may lack its members, which only Helm's record then knows.
  return items.some(({ address, members }) => (isHelmRelease(address) ? !members?.length : mayHoldData(address)));
}

/**
 * A plan says nothing of the objects of a resource that it gave up on, or that failed only because earlier resources
 * had not really run. Their data counts as lost, unless the template still lists it.
 */
async function unplannedLosses(
  session: Session,
  deployed: Deployed,
  { input, selection, secrets }: Intent,
  rows: readonly Row[],
): Promise<Row[]> {
  const isChanging = (id: string): boolean => rows.some((row) => row.resource === id && row.action !== 'unchanged');
  const isOpen = ({ resource, action, object }: Row): boolean =>
    action === 'fail'
      ? (!object || isHelmRelease(object)) && !!selection.get(resource)?.some(isChanging)
      : action === 'unknown' && !object;
  const open = new Set(rows.filter(isOpen).map(({ resource }) => resource));
  if (open.size === 0) return [];
  const planned = new Set(rows.flatMap(({ object }) => (object ? identity(object) : [])));
  const isListed = await listedBy(session, input.evaluator(), open, secrets);
  const losses: Row[] = [];
  for (const { logicalId: resource, items } of await claimsOf(session, deployed)) {
    for (const { address, wanted } of open.has(resource) ? withMembers(items).filter(isWhole) : []) {
      if (wanted.retain || !mayHoldData(address) || planned.has(identity(address)) || isListed(address)) continue;
      const live = await session.read(address);
      const lost = live && (await dataLossOf(session, live));
      const dataLoss = `${lost}, if ${resource} drops it, which cannot be known in advance`;
      if (lost) losses.push({ resource, action: 'unknown', object: address, dataLoss });
    }
  }
  return losses;
}
