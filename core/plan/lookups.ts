import { someScalar } from '../basics/tree';
import type { Claim } from '../engine/claims/claim';
import { Session } from '../engine/session/session';
import { specOf } from '../helm/chart/spec';
import { membersOf } from '../helm/record/members';
import { storedIn } from '../helm/record/release';
import type { ReleaseRecord } from '../helm/record/storage';
import { previewRelease } from '../helm/release/compare';
import { type Address, identity } from '../objects/identity';
import { field, type KubeObject } from '../objects/object';
import { mappingsAt } from '../objects/pod-spec';

/**
 * The scalars in a release's objects that may hold what its chart once read from a Secret. Nothing records those reads,
 * so the chart is rendered again with the same values. That tells the session's `onSecretsRead` what the Secrets hold
 * now, and whatever comes out differently may be from a Secret that has changed since.
 */
export async function staleScalarsOf(session: Session, address: Address, claims: readonly Claim[]): Promise<string[]> {
  const live = await session.read(address);
  if (!live || !mayLookUp(storedIn(live).record)) return [];
  const { chart, config } = storedIn(live).record;
  // A plan has the deployed claim before the planned one. A release that is being adopted has only the latter.
  const item = claims.flatMap(({ items }) => items).find((one) => identity(one.address) === identity(address));
  const content = item?.wanted.content;
  let readsSecrets = false;
  const onSecretsRead = (values: readonly string[]): void => {
    readsSecrets = true;
    session.options.onSecretsRead?.(values);
  };
  const render = async (own: Session, release: KubeObject): ReturnType<typeof previewRelease> =>
    previewRelease(own, { ...live, spec: { ...specOf(release), values: config, open: undefined } });
  // Without a rendering, nothing is known to be safe.
  const { after } =
    (content &&
      (await Session.run(session.client.connection, { ...session.options, onSecretsRead }, (own) =>
        render(own, content),
      ).catch(() => undefined))) ??
    {};
  const isSameChart = after && after.chart === chart?.metadata?.name && after.version === chart?.metadata?.version;
  if (isSameChart && !readsSecrets) return [];
  const fresh = scalarsIn(after?.objects);
  return [...scalarsIn(await membersOf(session, live))].filter((scalar) => !fresh.has(scalar));
}

/** False only if the record shows all of the chart's text, and that has no `lookup`. It leaves subcharts out. */
function mayLookUp({ chart, config, manifest }: ReleaseRecord): boolean {
  const files = [...mappingsAt(chart, 'templates'), ...mappingsAt(chart, 'files')];
  const texts = files.map(({ data }) => Buffer.from(String(data), 'base64').toString());
  const text = [...texts, JSON.stringify([config, field(chart, 'values')])].join('\n');
  const namesAfter = (words: string): string[] =>
    [...text.matchAll(new RegExp(String.raw`\b(?:${words})\s+\\?"([^"\\]+)`, 'g'))].map(([, name]) => name!);
  const defined = new Set(namesAfter('define'));
  const usesLibrary = namesAfter('include|template').some((name) => !defined.has(name));
  return usesLibrary || /^# Source: [^/]+\/charts\//m.test(manifest) || /\blookup\b/.test(text);
}

function scalarsIn(value: unknown): Set<string> {
  const found = new Set<string>();
  someScalar(value, (scalar) => (typeof scalar === 'string' || typeof scalar === 'number') && !found.add(`${scalar}`));
  return found;
}
