import { join } from 'node:path';
import { templateNames } from '../../../scripts/build/templates';
import { PROJECT_ROOT } from '../../../scripts/tools/tools';
import { chartFolder, HELM } from '../../support/charts';
import { project, summary } from '../../support/cli';
import { useWorld } from '../../support/world';

// The product's namespace and class have fixed names, which another test uses too.
const world = useWorld({ privateCluster: true });

const TEMPLATES = join(PROJECT_ROOT, 'templates');

test.each(templateNames(TEMPLATES))('validate --strict finds no mistake in %s', async (name) => {
  const { stdout, code } = await (await project(world)).cli('validate', join(TEMPLATES, name), '--strict');
  expect([code, stdout.split('\n').filter((line) => /: (error|warning): /.test(line))]).toEqual([0, []]);
});

test('the command lists, plans and upgrades the example product', async () => {
  const app = await project(world);
  const [v1, v2] = ['v1', 'v2'].map((version) => join(TEMPLATES, `examples/product/${version}.yaml`));
  const flags = ['--stack-name', app.name, '--parameter', 'Mirror=mirror.example/hub', '--json'];
  const secret = ['--secret', `Database=${app.write('password', 'first-password')}`];
  const run = async (...args) => {
    const { code, stdout, stderr } = await app.cli(...args, ...flags);
    return { code, stderr, ...JSON.parse(stdout || '{}') };
  };
  const changing = (plan) => summary(plan).filter((row) => !row.startsWith('unchanged'));

  expect((await run('images', v1)).images.flatMap(({ copies }) => copies)).toEqual([
    'mirror.example/hub/library/nginx:1.27',
    'mirror.example/hub/library/postgres:17.2',
    'mirror.example/hub/postgrest/postgrest:v12.2.3',
  ]);
  expect(await run('apply', v1, ...secret)).toMatchObject({ code: 0 });
  expect(changing(await run('plan', v2, ...secret))).toEqual([
    'create ConfigMap storefront-banner',
    'create Job migration-2',
    'delete Job migration-1',
    'replace StatefulSet database',
    'update ConfigMap api',
    'update Deployment api',
    'update Deployment storefront',
    'update Helm release storefront',
  ]);
  expect(await run('apply', v2, ...secret)).toMatchObject({ code: 0 });
  expect(await run('plan', v2, ...secret)).toMatchObject({ code: 0 });
  expect(await run('drift', v2, ...secret)).toMatchObject({ code: 0 });
  // Without the password, what it restarts cannot be compared either.
  expect(changing(await run('drift', v2))).toEqual([
    'unknown Deployment api',
    'unknown Secret database',
    'unknown StatefulSet database',
  ]);
});

test("a plan foresees that a chart's volumes grow, and warns of no lost data", async () => {
  const [app, Namespace] = await Promise.all([project(world), world.namespace()]);
  const labels = { app: 'db' };
  const write = (storage) => {
    const claim = {
      metadata: { name: 'data' },
      spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage } } },
    };
    const spec = {
      replicas: 0,
      selector: { matchLabels: labels },
      persistentVolumeClaimRetentionPolicy: { whenDeleted: 'Delete' },
      template: { metadata: { labels }, spec: { containers: [{ name: 'db', image: 'db' }] } },
      volumeClaimTemplates: [claim],
    };
    const Values = JSON.stringify({
      objects: [{ apiVersion: 'apps/v1', kind: 'StatefulSet', metadata: { name: 'db' }, spec }],
    });
    app.template({ Db: { Type: HELM, Properties: { Name: 'db', Namespace, Chart: chartFolder('notes'), Values } } });
  };
  write('1Gi');
  expect(await app.json('apply')).toMatchObject({ code: 0 });
  write('2Gi');
  const row = (await app.json('plan')).changes.find(({ object }) => object.kind === 'StatefulSet');
  expect([row.action, row.dataLoss]).toEqual(['replace', undefined]);
});
