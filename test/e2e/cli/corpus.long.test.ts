import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { project } from '../../support/cli';
import { sharedPath, testWith } from '../../support/corpus';
import { useWorld } from '../../support/world';

// These register webhooks, APIServices and well-known CRDs.
const world = useWorld({ privateCluster: true });

const corpus = sharedPath('corpus');
const all = corpus ? readdirSync(corpus, { withFileTypes: true }).filter((one) => one.isDirectory()) : [];
// That set is a Kustomize base: its Deployment has no selector, so no cluster accepts it as it is.
const valid = all.map(({ name }) => name).filter((name) => name !== 'metrics-server');

testWith(corpus).each(corpus ? valid : ['each set'])('after apply, plan is empty for %s', async (set) => {
  const app = await project(world);
  const write = (more = {}) => {
    const sources = [...(set === 'istio-bookinfo' ? ['gateway-api-crds'] : []), set];
    const Objects = sources.map((name) => ({ name, source: join(corpus, name) }));
    const Namespace = set === 'argo-cd' ? 'argocd' : app.name;
    app.template({ App: { Properties: { Namespace, CreateNamespace: true, Objects, ...more } } });
  };
  write();
  const before = await app.json('plan');
  expect(before.changes.filter(({ action }) => action !== 'create')).toEqual([]);
  const applied = await app.json('apply');
  expect(applied).toMatchObject({ code: 0, failures: [] });
  expect(applied.changes).toHaveLength(before.changes.length);

  expect(await app.json('plan')).toMatchObject({ code: 0, totals: { unchanged: before.changes.length } });

  // With other properties the resource is not skipped: every object is rehearsed. Jobs that have gone would run again.
  write({ Adopt: true });
  const { changes } = await app.json('plan');
  const isAsExpected = ({ action, object }) => action === 'unchanged' || (action === 'create' && object.kind === 'Job');
  expect(changes.filter((row) => !isAsExpected(row))).toEqual([]);
  expect(changes).toHaveLength(before.changes.length);
  expect(await app.json('destroy', '--yes')).toMatchObject({ code: 0 });
});
