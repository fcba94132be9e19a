import { mapStrings } from '../../core/basics/tree';
import type { ResourceState } from '../../core/cloudformation/stack/state';
import { Failure } from '../../core/contract/failure';
import type { Session } from '../../core/engine/session/session';
import { isHelmRelease } from '../../core/objects/helm-release';
import type { KubeObject } from '../../core/objects/object';
import { Cluster } from '../cluster';
import { driftOf, wasChangedByHand } from '../deployed/drift';
import { type Deployed, findStack } from '../deployed/find';
import { type NoEcho, noEchoOf } from '../deployed/no-echo';
import type { Options } from '../options';
import { fieldChanges } from '../output/fields';
import { lookedUp, lookupsIn } from '../output/looked-up';
import { maskingFor } from '../output/masking';
import { exitCodeOf, printMissingValues, printRows, type Row, totalsOf } from '../output/report';
import { counted, print, printable, printJson } from '../output/terminal';
import type { Secrets } from '../secrets';
import { Input, stackNameFor } from '../template/input';
import { sink } from '../template/sink';

export async function drift(template: string | undefined, options: Options): Promise<number> {
  const name = stackNameFor(template, options);
  const cluster = await Cluster.find(options);
  return cluster.session(async (session) => {
    const deployed = await findStack(session, name);
    if (!deployed) {
      throw new Failure(`There is no stack ${name} in ${cluster.name}`, {
        remedy: 'Check --stack-name, the cluster and --state-namespace.',
      });
    }
    const needsTemplate = template !== undefined && (!deployed.record?.noEcho || options.parameter !== undefined);
    const input = needsTemplate ? new Input(template, options) : undefined;
    const noEcho = noEchoOf(deployed.record, input);
    const resources = Object.values(deployed.state.resources);
    const rows: Row[] = [];
    for (const resource of resources)
      rows.push(...(await rowsOf(session, deployed, resource, cluster.secrets, noEcho)));

    const { stackId } = deployed.state;
    if (options.json) {
      printJson({ stack: stackId, totals: totalsOf(rows), changes: rows });
    } else {
      print(printable(`Stack ${stackId} in ${cluster.name}`), '');
      printRows(rows);
      const totals = Object.entries(totalsOf(rows)).map(([state, amount]) => `${amount} ${state}`);
      print(rows.length > 0 ? `Drift: ${totals.join(', ')}.` : `No drift in ${counted(resources.length, 'resource')}.`);
      printMissingValues(rows);
      if (!input && !deployed.record?.noEcho && rows.some(({ fields }) => fields?.length)) {
        print('Text is hidden, as it may come from a NoEcho parameter. To see it, give the template.');
      }
    }
    return exitCodeOf(rows);
  });
}

/** Each field's `before` is what the stack applied, and its `after` what the cluster has. */
async function rowsOf(
  session: Session,
  deployed: Deployed,
  state: ResourceState,
  secrets: Secrets,
  noEcho: NoEcho,
): Promise<Row[]> {
  const resource = state.logicalId;
  const found = await driftOf(session, deployed, state, secrets);
  if (!found) return [{ resource, action: 'unknown', why: 'its last operation is still running, or did not succeed' }];
  sink.allow(found.claim.items.map(({ address, wanted: { content } }) => [address, mapStrings(content, () => '')]));
  const edited = found.drifts.filter(({ state }) => state === 'differs').map(({ object }) => object);
  const isLookedUp = await lookupsIn(session, edited, [found.claim]);
  const maskingOf = maskingFor({ claims: [found.claim], noEcho, applied: 'wanted', isLookedUp });
  const drifted = found.drifts.map(({ item: { address, wanted }, state, live, object, result, lacksContent }): Row => {
    const why =
      lacksContent && `it cannot be repaired until the chart can be rendered: ${lookedUp.redact(lacksContent)}`;
    const row = { resource, why, action: state, object: address, release: wanted.memberOf?.name };
    if (!live || state !== 'differs') return row;
    if (isHelmRelease(live)) return { ...row, why: describeRevision(live) };
    const undone = fieldChanges(live, result ?? object, maskingOf(address), result === undefined);
    const fields = undone.map(({ path, before, after }) => ({ path, before: after, after: before }));
    return { ...row, fields };
  });
  const unchecked = [...found.unchecked].map(([{ address }, unknown]): Row => ({
    resource,
    action: 'unknown',
    object: address,
    unknown,
  }));
  return [...drifted, ...unchecked];
}

function describeRevision(release: KubeObject): string {
  const { revision, state, chartVersion } = release.status as Record<string, unknown>;
  const cause = wasChangedByHand(release) ? 'was made outside the stack' : 'has other values or did not succeed';
  return `revision ${revision}, ${state} with chart version ${chartVersion}, ${cause}`;
}
