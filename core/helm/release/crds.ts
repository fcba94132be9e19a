import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import coerce from 'semver/functions/coerce';
import { unpack } from '../../basics/unpack';
import { about, Failure } from '../../contract/failure';
import { leniently } from '../../engine/apply/member';
import { admitMembers } from '../../engine/apply/members';
import { isFound } from '../../engine/claims/claim';
import { holdingsIn } from '../../engine/claims/holdings';
import type { Write } from '../../engine/session/driver';
import type { Session } from '../../engine/session/session';
import { normalize } from '../../fields/normalize';
import { forChart } from '../../kube/errors';
import { retry, UNTIL_DEADLINE } from '../../net/retry';
import { addressOf, CRD, displayName, groupKind, identity } from '../../objects/identity';
import { MEMBER_MANAGER } from '../../objects/marks';
import type { KubeObject } from '../../objects/object';
import { readiness } from '../../readiness';
import { MAX_SUBCHART_DEPTH, tarIn } from '../chart/archive';
import { type Spec, specOf } from '../chart/spec';
import type { Helm } from '../program/helm';
import { renderedObjects } from '../record/members';

// Stored in users' clusters: see docs/stored-format.md.
const CHART_ANNOTATION = 'cfn-kubernetes/chart';
// The one template of the bare chart, so that the run which gives its CRDs also gives its name.
const NAME_MARK = '# Chart: ';
const NAMING_TEMPLATE = `${NAME_MARK}{{ .Chart.Name }} {{ .Chart.Version }}`;
const TEMPLATE = /^[^/]+\/(charts\/[^/]+\/)*templates\//;
const PACKED_SUBCHART = /(^|\/)charts\/[^/_.][^/]*\.tgz$/;

/** What is in the `crds/` of a chart and of the subcharts that the values enable. */
export async function crdsOf(helm: Helm, archive: string, spec: Spec, namespace: string): Promise<KubeObject[]> {
  const { session } = helm;
  if (spec.crds === 'Skip') return [];
  const bytes = tarIn(archive);
  // Most charts need no unpacking to show that they have neither CRDs nor a packed subchart.
  if (!bytes.includes('crds') && !bytes.includes('.tgz')) return [];
  const folder = mkdtempSync(join(helm.folder, 'bare-'));
  if (!(await unpackBare(bytes, folder, 0))) return [];
  const chart = join(folder, ...readdirSync(folder));
  mkdirSync(join(chart, 'templates'), { recursive: true });
  writeFileSync(join(chart, 'templates/chart.yaml'), NAMING_TEMPLATE);
  // Helm decides which subcharts count. Without the templates, it needs nothing from the cluster to do so.
  const { gitVersion } = await session.client.json<{ gitVersion: string }>({ path: '/version' });
  const command = ['template', '--include-crds', `--kube-version=${gitVersion.replace(/-.*/, '')}`, '--values=-'];
  const manifest = await helm.run(command, [chart], { input: spec.values });
  const named = manifest.slice(manifest.lastIndexOf(NAME_MARK) + NAME_MARK.length).trim();
  const crds = await renderedObjects(session, manifest, namespace);
  for (const { metadata } of crds) metadata.annotations = { ...metadata.annotations, [CHART_ANNOTATION]: named };
  // Two subcharts may bring the same one.
  return [...new Map(crds.map((crd) => [identity(addressOf(crd)), crd])).values()];
}

/** Unpacks a chart without its templates, and says whether it has any CRDs. */
async function unpackBare(bytes: Buffer, folder: string, depth: number): Promise<boolean> {
  if (depth > MAX_SUBCHART_DEPTH) throw new Failure(`Its subcharts nest more than ${MAX_SUBCHART_DEPTH} deep.`);
  const paths: string[] = [];
  await unpack(bytes, folder, (path) => !TEMPLATE.test(path) && !path.includes('../') && paths.push(path) > 0);
  let hasCrds = paths.some((path) => path.includes('/crds/'));
  for (const packed of paths.filter((path) => PACKED_SUBCHART.test(path)).map((path) => join(folder, path))) {
    hasCrds = (await unpackBare(tarIn(packed), dirname(packed), depth + 1)) || hasCrds;
    rmSync(packed);
  }
  return hasCrds;
}

/** Why a CRD that exists is not replaced. An older schema would drop the fields that it lacks from every instance. */
export function whyCrdStays(live: KubeObject, crd: KubeObject, request: Write): string | undefined {
  const chartOf = ({ metadata }: KubeObject): string[] => metadata.annotations?.[CHART_ANNOTATION]?.split(' ') ?? [];
  const [[theirs, theirVersion = ''], [ours, ourVersion = '']] = [chartOf(live), chartOf(crd)];
  const record = request.item.members?.find(({ address }) => identity(address) === identity(addressOf(crd)));
  const isStacks = record !== undefined && !isFound(record);
  const adopts = request.adopt || request.item.origin === 'adopted' || (isStacks && !theirs);
  if (specOf(request.object).crds === 'Create' || request.direction.way === 'undo') return 'it exists already';
  if (theirs !== ours) return adopts ? undefined : 'this chart did not write it. Set Adopt to true to replace it';
  const [theirNumber, ourNumber] = [theirVersion, ourVersion].map((one) => coerce(one, { includePrerelease: true }));
  const isNewer = !!theirNumber && !!ourNumber && theirNumber.compare(ourNumber) > 0;
  return isNewer ? `it is from version ${theirVersion} of the chart` : undefined;
}

export function isFromChart({ metadata }: KubeObject): boolean {
  return metadata.annotations?.[CHART_ANNOTATION] !== undefined;
}

/** As with Helm, nothing ever deletes them. */
export async function writeCrds(session: Session, crds: readonly KubeObject[], request: Write): Promise<void> {
  if (crds.length === 0) return;
  const { live } = await admitMembers(session, request, crds, 'crd');
  const holdingsOf = holdingsIn([request.claim]);
  await session.client.each(crds, async (crd) => {
    const address = addressOf(crd);
    const before = live.get(identity(address));
    const why = before && whyCrdStays(before, crd, request);
    if (why) return session.record('kept', address, why);
    try {
      const apply = (object: KubeObject): Promise<KubeObject> =>
        session.objects.apply(object, { manager: MEMBER_MANAGER, detail: 'metadata' });
      const after = await (specOf(request.object).serverSide === false
        ? leniently(normalize(crd), apply)
        : apply(normalize(crd)));
      for (const { item } of holdingsOf({ address })) item.uid = after.metadata.uid;
      const same = after.metadata.resourceVersion === before?.metadata.resourceVersion;
      session.record(same ? 'unchanged' : before ? 'configured' : 'created', address);
      if (!same && groupKind(crd) === CRD) await established(session, crd);
    } catch (error) {
      throw about(displayName(address), forChart(error, address));
    }
  });
  session.discovery.forgetCustom();
}

async function established(session: Session, crd: KubeObject): Promise<void> {
  await retry(session.deadline, async () => {
    const { state, message } = readiness((await session.objects.read(addressOf(crd))) ?? crd);
    if (state !== 'ready') throw new Failure(message, state === 'waiting' ? { retryForMs: UNTIL_DEADLINE } : {});
  });
}
