import { join } from 'node:path';
import { readTemplate } from '../../../core/cloudformation/template/read';
import { output } from '../../../scripts/tools/run';
import { PROJECT_ROOT } from '../../../scripts/tools/tools';
import { configMap, entry, project, summary } from '../../support/cli';
import { localStack } from '../../support/stack';
import { useWorld } from '../../support/world';

const world = useWorld();

test.concurrent('every command has help, and a mistake gives one line without a stack trace', async () => {
  const app = await project(world);
  for (const command of ['validate', 'graph', 'plan', 'apply', 'drift', 'destroy', 'package']) {
    expect(await app.cli(command, '--help')).toMatchObject({
      code: 0,
      stdout: expect.stringContaining(`Usage: cfn-kubernetes ${command}`),
    });
  }
  app.template({ App: { Properties: { Objects: [] } } }, { Parameters: { Stage: { Type: 'String' } } });
  app.write('latin1.yaml', Buffer.from('Description: café', 'latin1'));
  for (const [args, cause] of [
    [['plan', 'absent.yaml'], 'absent.yaml does not exist'],
    [['graph', '.'], 'not one that cdk synth wrote'],
    [['validate', 'latin1.yaml'], 'is not UTF-8 text'],
    [['apply', app.file, '--parameter', 'Stag=dev'], 'Did you mean Stage?'],
    [['package', app.file, '-o', app.file], 'is the template itself'],
    [['drift'], 'Give a template or --stack-name'],
  ] as const) {
    const { code, stdout, stderr } = await app.cli(...args);
    expect([code, stdout, stderr.split('\n')]).toEqual([2, '', [expect.stringContaining(cause), '']]);
  }
});

test.concurrent('package refuses what validate calls an error, and writes nothing', async () => {
  const app = await project(world);
  app.template({ App: { Properties: { ServiceToken: 'arn', Object: [] } } });
  app.write('packaged.yaml', 'earlier');
  expect(await app.cli('package', app.file, '-o', 'packaged.yaml')).toMatchObject({
    code: 1,
    stdout: '',
    stderr: expect.stringMatching(/yaml:\d+:\d+: error: .*Did you mean Objects\?\n1 error\. Nothing was written/),
  });
  expect(app.read('packaged.yaml')).toBe('earlier');
});

test.concurrent('graph draws resources, entries and objects as a tree, Mermaid, DOT and JSON', async () => {
  const app = await project(world);
  const text = ['a', 'b"<c>']
    .map((name) => JSON.stringify(entry('rbac.authorization.k8s.io/v1', 'Role', name).content))
    .join('\n---\n');
  app.template({
    App: {
      DependsOn: 'Base',
      Properties: {
        Namespace: 'shop',
        Objects: [
          { name: 'roles', content: text },
          configMap('late', {}, { dependsOn: ['roles', 'remote'] }),
          { name: 'remote', source: 's3://bucket/key' },
        ],
      },
    },
    Base: { Properties: { Objects: [entry('v1', 'Namespace', 'shop')] } },
  });
  const drawn = async (format) => (await app.cli('graph', app.file, '--format', format)).stdout;
  expect(await drawn('tree')).toBe(`Base (Custom::Kubernetes)
└── Namespace shop
App (Custom::Kubernetes)
├── needs Base
├── entry roles
│   ├── Role shop/a
│   │   └── needs Namespace shop
│   └── Role shop/b"<c>
│       └── needs Namespace shop
├── ConfigMap shop/late
│   ├── depends on entry roles
│   ├── depends on entry remote
│   └── needs Namespace shop
└── entry remote (not read, as it is a download)
`);
  expect((await drawn('mermaid')).split('\n')).toEqual(
    expect.arrayContaining(['flowchart LR', '      n5["Role shop/b#34;#60;c#62;"]', '  n6 -->|"depends on"| n3']),
  );
  expect((await drawn('dot')).split('\n')).toEqual(
    expect.arrayContaining(['digraph {', '      n5 [label="Role shop/b\\"<c>"];', '  n6 -> n3 [label="depends on"];']),
  );
  expect((await app.json('graph')).edges).toContainEqual({
    from: 'App/ConfigMap-late',
    to: 'Base/Namespace-shop',
    reason: 'needs',
  });
});

test.concurrent('package makes one file that deploys, from a folder as Windows saves it', async () => {
  const [app, Namespace] = await Promise.all([project(world), world.namespace()]);
  const asSaved = (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`;
  app.write(
    'k8s/settings.yaml',
    asSaved(
      '---\n# settings\n---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\ndata:\n  text: |\n    café\n',
    ),
  );
  app.write(
    app.file,
    asSaved(`Parameters:
  ClusterName: {Type: String}
Resources:
  Provider:
    Type: CfnKubernetes::Provider
    Properties: {ClusterName: !Ref ClusterName}
  App:
    Type: Custom::Kubernetes
    Properties:
      ServiceToken: !GetAtt Provider.Arn
      Namespace: ${Namespace}
      Objects: [{name: all, source: k8s}]
`),
  );
  expect(await app.cli('package', app.file, '-o', 'packaged.yaml')).toMatchObject({ code: 0, stdout: '' });
  const stack = localStack(world, readTemplate(join(app.cwd, 'packaged.yaml')), { name: app.name });
  expect(await stack.deploy()).toMatchObject({ succeeded: true });
  expect((await world.kube.get('v1', 'ConfigMap', Namespace, 'settings')).data).toEqual({ text: 'café\n' });
  expect(await app.json('plan')).toMatchObject({ code: 0, stack: stack.state.stackId, totals: { unchanged: 1 } });
});

test.concurrent('reads a stack of cdk.out, with the assets that cdk deploy would upload', async () => {
  const [app, namespace] = await Promise.all([project(world), world.namespace()]);
  app.write('k8s/large.json', JSON.stringify(configMap('large', { text: 'x'.repeat(600_000) }).content));
  const synth = `
    const { App, Stack } = require('aws-cdk-lib');
    const { K8sConfigMap, K8sManifest } = require('./dist/index.js');
    const [folder, stackName, namespace] = process.argv.slice(1);
    const app = new App({ outdir: folder + '/cdk.out' });
    const stack = new Stack(app, 'Shop', { stackName });
    new Stack(app, 'Other');
    new K8sConfigMap(stack, 'small', { name: 'small', cluster: 'prod', namespace, data: { port: '80' } });
    new K8sManifest(stack, 'large', { name: 'large', cluster: 'prod', namespace, manifestPath: folder + '/k8s' });
    app.synth();`;
  // The CDK's own template checks take seconds to start. The example app's test runs them.
  const env = { ...process.env, CDK_VALIDATION: 'false' };
  await output(process.execPath, ['-e', synth, app.cwd, app.name, namespace], { cwd: PROJECT_ROOT, env });
  expect(app.read('cdk.out/Shop.template.json')).toContain('s3://');

  expect((await app.cli('validate', 'cdk.out')).stderr).toContain('Choose one with --stack-name');
  const run = async (...args) => {
    const { code, stdout, stderr } = await app.cli(...args, '--json');
    return { code, stderr, ...JSON.parse(stdout || '{}') };
  };
  const chosen = ['cdk.out', '--stack-name', app.name];
  expect(await run('validate', ...chosen)).toMatchObject({ code: 0, findings: [] });
  expect(await run('apply', ...chosen)).toMatchObject({ code: 0 });
  expect(summary(await run('plan', 'cdk.out/Shop.template.json'))).toEqual([
    'unchanged ConfigMap large',
    'unchanged ConfigMap small',
  ]);
  expect((await world.kube.get('v1', 'ConfigMap', namespace, 'large')).data.text).toHaveLength(600_000);
});
