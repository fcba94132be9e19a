// Other projects' manifests, judged by kubectl. The long tier adds the other sets, which take minutes.
import { mkdtempSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { parseManifest } from '../../../core/objects/parse';
import { sharedCorpus, sharedPath, testWith } from '../../support/corpus';
import { eventually } from '../../support/eventually';
import { asEntries, sample, settings, widget, widgetCrd } from '../../support/samples';
import { LONG } from '../../support/tier';
import { useWorld } from '../../support/world';

const world = useWorld({ privateCluster: true });

const SAMPLE = ['ingress-nginx'];
const NEEDS = { 'istio-bookinfo': ['gateway-api-crds'] };
const NAMESPACES = { 'argo-cd': 'argocd' };
const EVENT_BYTES = 900_000;

const folder = sharedPath('corpus');
const all = folder ? readdirSync(folder, { withFileTypes: true }).flatMap((e) => (e.isDirectory() ? e.name : [])) : [];
const sets = folder && LONG ? all : SAMPLE;

const FORMS = {
  text: (document: string) => [
    document.length < EVENT_BYTES / 2
      ? { content: document }
      : { source: `data:;base64,${gzipSync(document).toString('base64')}` },
  ],
  // A template cannot hold a null.
  mappings: (document: string) =>
    parseManifest(document).map((object) => ({
      content: JSON.parse(JSON.stringify(object), (_, v) => v ?? undefined),
    })),
};

/** As few resources as fit into events, with what others live in first. */
function resourcesOf(documents: string[], form: keyof typeof FORMS) {
  const comesFirst = (document: string) => Number(/^kind: (Namespace|CustomResourceDefinition)$/m.test(document));
  const entries = documents.toSorted((a, b) => comesFirst(b) - comesFirst(a)).flatMap<object>(FORMS[form]);
  const lists: object[][] = [];
  let room = 0;
  for (const [n, entry] of entries.entries()) {
    const size = JSON.stringify(entry).length;
    if (size > room) {
      lists.push([]);
      room = EVENT_BYTES;
    }
    lists.at(-1)!.push({ name: `entry${n}`, ...entry });
    room -= size;
  }
  return lists.map((Objects) => ({ Objects, resource: world.resource() }));
}

async function filesOf(set: string): Promise<{ path: string; text: string }[]> {
  const files = [...(NEEDS[set] ?? []), set].flatMap((name) => sharedCorpus(name)!);
  if (set !== 'metrics-server') return files;
  // These are a Kustomize base, whose Deployment is invalid until it is given its selector.
  const base = mkdtempSync(join(world.cloud.folder, 'base-'));
  for (const { name, text } of files) writeFileSync(join(base, name), text);
  const labels = [{ pairs: { 'k8s-app': set }, includeSelectors: true }];
  writeFileSync(join(base, 'kustomization.yaml'), JSON.stringify({ resources: files.map(({ name }) => name), labels }));
  const path = join(base, 'built.yaml');
  expect(await world.kubectl(['kustomize', base, '--output', path])).toMatchObject({ code: 0 });
  return [{ path, text: readFileSync(path, 'utf8') }];
}

describe.each(sets)('%s', (set) => {
  testWith(folder).each(['text', 'mappings'] as const)(
    'as %s is created as kubectl would, and deleted',
    async (form) => {
      const files = await filesOf(set);
      // Each becomes an entry, and an entry of comments alone is refused.
      const documents = files.flatMap(({ text }) => text.split(/^(?=---$)/m)).filter((one) => /^kind:/m.test(one));
      const Namespace = NAMESPACES[set];
      const common = { ServiceTimeout: 300, ...(Namespace && { Namespace, CreateNamespace: true }) };
      const resources = resourcesOf(documents, form);
      for (const { resource, Objects } of resources) expect(await resource.create({ ...common, Objects })).toSucceed();

      const input = [...files.flatMap(({ path }) => ['-f', path]), ...(Namespace ? ['-n', Namespace] : [])];
      // kubectl reads each object and then patches it dry. A controller may change or remove it in between.
      await eventually(async () => {
        const diff = await world.kubectl(['diff', '--server-side', '--force-conflicts', ...input]);
        expect(diff).toMatchObject({ code: diff.stdout ? 1 : 0 });
        // A Job that removes itself on finishing may have done so.
        const isVanishedJob = (part: string) => /^@@ -0,0 /m.test(part) && part.includes('ttlSecondsAfterFinished: 0');
        expect(diff.stdout.split(/^diff /m).filter((part) => part && !isVanishedJob(part))).toEqual([]);
      });

      for (const { resource } of resources.reverse()) expect(await resource.delete()).toSucceed();
      const objects = documents.flatMap((document) => parseManifest(document));
      const live = await Promise.all(
        objects.map(({ apiVersion, kind, metadata }) =>
          world.kube.get(apiVersion, kind, metadata.namespace ?? Namespace ?? 'default', metadata.name),
        ),
      );
      expect(live.flatMap((object) => (object ? `${object.kind} ${object.metadata.name}` : []))).toEqual([]);
    },
    600_000,
  );
});

test('an aggregated API that is down blocks no Create, Update or Delete of other objects', async () => {
  const apiService = sample('apiregistration.k8s.io/v1', 'APIService', 'v1.down.example.com', {
    spec: {
      ...{ group: 'down.example.com', version: 'v1', groupPriorityMinimum: 100, versionPriority: 100 },
      service: { namespace: 'default', name: 'absent' },
    },
  });
  const broken = world.resource();
  expect(await broken.create({ Objects: asEntries(apiService) })).toSucceed();
  await eventually(() => expect(world.kube.request('GET', '/apis/down.example.com/v1')).rejects.toThrow('503'));

  const [resource, group] = [world.resource(), 'up.example.com'];
  expect(
    await resource.create({ Objects: asEntries(settings('a'), widgetCrd(group), widget(group, 'w', { n: 1 })) }),
  ).toSucceed();
  expect(await resource.update({ Objects: asEntries(settings('b')) })).toSucceed();
  expect(await resource.delete()).toSucceed();
  expect(await broken.delete()).toSucceed();
});
