// The library with other packages, which are too large to install for every run.
import { mkdtempSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CfnParameter } from 'aws-cdk-lib';
import * as cdk8s from 'cdk8s';
import * as k from '../../../cdk/index';
import { npmTools, oldestPeers } from '../../../scripts/tools/npm';
import { output, run } from '../../../scripts/tools/run';
import { PROJECT_ROOT } from '../../../scripts/tools/tools';
import { cdkEnvironment, cdkStack, SUCCEEDED } from '../../support/cdk';
import { packed } from '../../support/packed';
import { useWorld } from '../../support/world';

const world = useWorld();
const MINUTES = 60_000;
const readJson = (...path: string[]) => JSON.parse(readFileSync(join(...path), 'utf8'));
const newFolder = () => mkdtempSync(join(world.cloud.folder, 'app-'));

test(
  "the library's tests pass on the oldest peers that it accepts",
  async () => {
    const modules = await npmTools('oldest-peers', oldestPeers());
    const mapping = { '^(aws-cdk-lib|constructs)(/.*)?$': `${modules}/$1$2` };
    const flags = [
      '--selectProjects',
      'unit',
      '--runInBand',
      '--ci',
      '--json',
      '--moduleNameMapper',
      JSON.stringify(mapping),
    ];
    const env = { ...process.env, EXPECTED_CDK_VERSION: oldestPeers()['aws-cdk-lib'] };
    const { stdout, stderr } = await run('npx', ['jest', 'test/unit/cdk', ...flags], { cwd: PROJECT_ROOT, env });
    const { success, numPassedTests } = JSON.parse(stdout);
    if (!success) throw new Error(stderr);
    expect(numPassedTests).toBeGreaterThan(200);
  },
  20 * MINUTES,
);

test(
  'it installs and synthesizes beside EKS Blueprints',
  async () => {
    const cwd = newFolder();
    writeFileSync(join(cwd, 'package.json'), '{}');
    const packages = ['@aws-quickstart/eks-blueprints@1.19.0', (await packed()).archive];
    await output('npm', ['install', '--ignore-scripts', '--no-audit', '--no-fund', '--prefer-offline', ...packages], {
      cwd,
    });
    const app = `
    const { App, aws_eks } = require('aws-cdk-lib');
    const blueprints = require('@aws-quickstart/eks-blueprints');
    const k = require('cfn-kubernetes');
    const app = new App({ outdir: 'cdk.out' });
    const clusterProvider = new blueprints.MngClusterProvider({
      version: aws_eks.KubernetesVersion.V1_33,
      authenticationMode: aws_eks.AuthenticationMode.API_AND_CONFIG_MAP,
    });
    const stack = blueprints.EksBlueprint.builder().clusterProvider(clusterProvider).build(app, 'Platform');
    const cluster = k.KubernetesCluster.fromCluster(stack, 'cluster', stack.getClusterInfo().cluster);
    const serviceAccount = new k.K8sServiceAccount(stack, 'account', { name: 'web', cluster });
    new k.K8sDeployment(stack, 'web', { name: 'web', cluster, serviceAccount, containers: [{ image: 'nginx:1.27' }] });
    stack.waitForAsyncTasks().then(() => app.synth());`;
    const env = { PATH: process.env.PATH, AWS_EC2_METADATA_DISABLED: 'true', AWS_ENDPOINT_URL: world.cloud.aws.url };
    await output(process.execPath, ['--eval', app], { cwd, env });

    expect(readJson(cwd, 'node_modules/aws-cdk-lib/package.json').version).toBe('2.261.0');
    const { Resources } = readJson(cwd, 'cdk.out/Platform.template.json');
    const [account] = Object.values(Resources).filter(({ Type }) => Type === 'Custom::Kubernetes');
    const needed = ['Nodegroup', 'AccessEntry', 'Addon', 'PodIdentityAssociation'].map((type) => `AWS::EKS::${type}`);
    expect(account.DependsOn.map((id) => Resources[id].Type)).toEqual(expect.arrayContaining(needed));
  },
  20 * MINUTES,
);

test(
  'it deploys a class that cdk8s import made from a CRD, tokens included',
  async () => {
    const [cwd, namespace] = [newFolder(), await world.namespace()];
    const group = `${namespace}.example.com`;
    const properties = {
      size: { type: 'integer' },
      owner: { type: 'string' },
      zones: { type: 'array', items: { type: 'string' } },
    };
    const openAPIV3Schema = { type: 'object', properties: { spec: { type: 'object', properties } } };
    const crd = {
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: `widgets.${group}` },
      spec: {
        group,
        scope: 'Namespaced',
        names: { kind: 'Widget', plural: 'widgets' },
        versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema } }],
      },
    };
    writeFileSync(join(cwd, 'crd.json'), JSON.stringify(crd));
    const command = join(await npmTools('cdk8s-cli', { 'cdk8s-cli': '2.207.60' }), '.bin/cdk8s');
    await output(command, ['import', 'crd.json', '--language', 'typescript', '--no-check-upgrade', '--no-save'], {
      cwd,
    });
    symlinkSync(join(PROJECT_ROOT, 'node_modules'), join(cwd, 'node_modules'));
    const { Widget } = jest.requireActual(join(cwd, `imports/${group}.ts`));

    const app = cdkStack(world, 'Widgets');
    const define = (stack) => {
      const chart = cdk8s.Testing.chart();
      const spec = {
        size: new CfnParameter(stack, 'Size', { type: 'Number' }).valueAsNumber,
        owner: new CfnParameter(stack, 'Owner').valueAsString,
        zones: new CfnParameter(stack, 'Zones', { type: 'CommaDelimitedList' }).valueAsList,
      };
      new Widget(chart, 'widget', { metadata: { name: 'one' }, spec });
      new k.K8sManifest(stack, 'widgets', {
        name: 'widgets',
        cluster: world.cluster.name,
        namespace,
        manifest: [crd, chart],
      });
    };
    expect(await app.deploy(define, { Size: '3', Owner: 'a "b"', Zones: 'a,b' })).toMatchObject(SUCCEEDED);
    const { spec } = await world.kube.get(`${group}/v1`, 'Widget', namespace, 'one');
    expect(spec).toEqual({ size: 3, owner: 'a "b"', zones: ['a', 'b'] });
    expect(await app.stack.delete()).toMatchObject(SUCCEEDED);
  },
  20 * MINUTES,
);

test(
  'cdk diff shows a changed image as one short line',
  async () => {
    const [before, after] = ['nginx:1.27', 'nginx:1.28'].map((image) => {
      const app = cdkStack(world, 'Diff');
      app.synth(
        (stack) => new k.K8sDeployment(stack, 'web', { name: 'web', cluster: 'prod', containers: [{ image }] }),
      );
      return app.outdir;
    });
    const env = cdkEnvironment(world);
    const args = [
      'diff',
      '--app',
      after,
      '--template',
      join(before, 'Diff.template.json'),
      '--no-color',
      '--no-notices',
    ];
    const { stdout, stderr } = await run(join(PROJECT_ROOT, 'node_modules/.bin/cdk'), args, { cwd: newFolder(), env });
    expect(`${stdout}${stderr}`.match(/\[[-+]\] .*/g)).toEqual([
      expect.stringMatching(/^\[-\] +.{0,50}nginx:1\.27.{0,8}$/),
      expect.stringMatching(/^\[\+\] +.{0,50}nginx:1\.28.{0,8}$/),
    ]);
  },
  5 * MINUTES,
);
