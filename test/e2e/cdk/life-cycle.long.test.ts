import { Aws, CfnCondition, CfnOutput, CfnParameter, Duration, Fn, RemovalPolicy } from 'aws-cdk-lib';
import { Bucket } from 'aws-cdk-lib/aws-s3';
import { Secret } from 'aws-cdk-lib/aws-secretsmanager';
import { StringParameter } from 'aws-cdk-lib/aws-ssm';
import * as cdk8s from 'cdk8s';
import * as plus from 'cdk8s-plus-34';
import { MERGE_KEYS } from '../../../cdk/core/merge';
import * as k from '../../../cdk/index';
import { cdkStack, SUCCEEDED } from '../../support/cdk';
import { chartFolder, notesOf } from '../../support/charts';
import { project } from '../../support/cli';
import { useWorld } from '../../support/world';

const world = useWorld();

describe('a synthesized stack', () => {
  const AWKWARD = 'say "hi"\n\\ {{parameter:cdk1}} $& ", "injected": "1';
  const PASSWORD = 'canary"\npassword';
  let app: ReturnType<typeof cdkStack>;
  let ns: string;
  let firstUids: string[];

  const get = (apiVersion, kind, name = 'web') => world.kube.get(apiVersion, kind, ns, name);
  const deployment = () => get('apps/v1', 'Deployment');
  const notes = () => notesOf(world, ns, 'notes');
  const uids = async () =>
    (await Promise.all([deployment(), get('v1', 'Service'), get('v1', 'Secret'), get('v1', 'ConfigMap', 'notes')])).map(
      ({ metadata }) => metadata.uid,
    );

  const deploy = ({ id = 'web', clusterId = 'cluster', image = 'nginx:1.27', customConfig = {}, text = AWKWARD }) =>
    app.deploy(
      (stack) => {
        const cluster = k.KubernetesCluster.fromClusterName(stack, clusterId, world.cluster.name, {
          reconcileEvery: Duration.minutes(5),
        });
        const common = {
          cluster,
          name: 'web',
          namespace: ns,
          timeout: Duration.minutes(3),
        };
        const [late, replicas] = [new CfnParameter(stack, 'Text'), new CfnParameter(stack, 'N', { type: 'Number' })];
        const token = StringParameter.fromSecureStringParameterAttributes(stack, 'token', { parameterName: `/${ns}` });
        const secret = new k.K8sSecret(stack, 'secret', {
          ...common,
          stringData: {
            url: `pg://${k.SecretSource.fromSecretsManager(Secret.fromSecretNameV2(stack, 'db', ns), 'password')}@db`,
            token: k.SecretSource.fromSsmParameter(token),
          },
        });
        const large = new k.K8sConfigMap(stack, 'large', {
          ...common,
          reconcile: true,
          data: { padding: 'é'.repeat(20_000), text: late.valueAsString },
        });
        const release = new k.K8sHelmRelease(stack, `notes-${id}`, {
          ...common,
          name: 'notes',
          chartPath: chartFolder('notes'),
          values: [
            { text: late.valueAsString, n: replicas.valueAsNumber },
            { account: '007', token: k.SecretSource.fromSsmParameter(token) },
          ],
        });
        const web = new k.K8sDeployment(stack, id, {
          ...common,
          timeout: image.includes('/') ? Duration.seconds(12) : common.timeout,
          dependsOn: [release],
          wait: true,
          replicas: replicas.valueAsNumber,
          containers: [{ image, ports: [{ containerPort: 80 }], envFrom: [secret, large] }],
          customConfig,
        });
        const service = new k.K8sService(stack, 'service', { ...common, type: 'LoadBalancer', selector: web });
        new k.K8sConfigMap(stack, 'address', {
          ...common,
          name: 'address',
          data: { host: service.loadBalancerHostname },
        });
        new k.K8sNamespace(stack, 'namespace', { cluster, name: ns });
        new CfnOutput(stack, 'Revision', { value: release.revision });
        new CfnOutput(stack, 'Host', { value: service.loadBalancerHostname });
      },
      { Text: text, N: '2' },
    );

  beforeAll(() => {
    app = cdkStack(world, 'App');
    ns = world.uniqueName('cdk');
    world.cloud.secrets.put(ns, JSON.stringify({ password: PASSWORD }));
    world.cloud.parameters.put(`/${ns}`, 'canary-token');
  });

  test('deploys, with numbers, text, secrets and live values intact', async () => {
    expect(await deploy({})).toMatchObject(SUCCEEDED);
    firstUids = await uids();
    expect(await deployment()).toMatchObject({ spec: { replicas: 2 }, status: { readyReplicas: 2 } });
    expect((await get('v1', 'ConfigMap')).data).toEqual({ padding: 'é'.repeat(20_000), text: AWKWARD });
    expect((await get('v1', 'Secret')).data).toEqual({ url: btoa(`pg://${PASSWORD}@db`), token: btoa('canary-token') });
    expect((await notes()).values).toMatchObject({ text: AWKWARD, n: 2, account: '007', token: 'canary-token' });
    expect(app.stack.outputs.Revision).toBe('1');
    expect(app.stack.outputs.Host).toBe(`web.${ns}.elb.invalid`);
    expect((await get('v1', 'ConfigMap', 'address')).data.host).toBe(app.stack.outputs.Host);
    expect(JSON.stringify([app.stack.state, app.stack.deliveries.map(({ logs }) => logs)])).not.toContain('canary');
  });

  test('repairs drift when its rule fires', async () => {
    await world.kubectl(['patch', 'configmap', 'web', '-n', ns, '--patch', '{"data":{"text":"edited"}}']);
    expect((await get('v1', 'ConfigMap')).data.text).toBe('edited');
    const { stackId, status, resources } = app.stack.state;
    const physicalIds = Object.fromEntries(Object.values(resources).map((one) => [one.logicalId, one.physicalId]));
    world.cloud.stackDescriptions.stacks.set(stackId, () => ({ status, physicalIds }));
    const rule = Object.values(resources).find(({ type }) => type === 'AWS::Events::Rule');
    const [{ Arn, Input }] = rule.properties.Targets;
    await world.cloud.lambda.find(Arn).start(JSON.parse(Input)).report;
    expect((await get('v1', 'ConfigMap')).data.text).toBe(AWKWARD);
  });

  test('changes customConfig in place', async () => {
    expect(await deploy({ customConfig: { minReadySeconds: 1 } })).toMatchObject(SUCCEEDED);
    expect((await deployment()).spec.minReadySeconds).toBe(1);
    expect(await uids()).toEqual(firstUids);
  });

  test('keeps the objects of a renamed construct', async () => {
    expect(await deploy({ id: 'renamed' })).toMatchObject(SUCCEEDED);
    expect(Object.keys(app.stack.state.resources).filter((id) => /^(web|renamed)Via/.test(id))).toEqual([
      expect.stringMatching(/^renamed/),
    ]);
    expect((await deployment()).spec.minReadySeconds).toBeUndefined();
    expect(await uids()).toEqual(firstUids);
  });

  test('rolls a failed update back, rename and all', async () => {
    const result = await deploy({ id: 'again', image: 'stand-in/pull-failure', text: 'changed' });
    expect(result.status).toBe('UPDATE_ROLLBACK_COMPLETE');
    expect(JSON.stringify(result.failures)).toContain('stand-in/pull-failure');
    expect((await deployment()).spec.template.spec.containers[0].image).toBe('nginx:1.27');
    expect((await notes()).values.text).toBe(AWKWARD);
    expect((await get('v1', 'ConfigMap')).data.text).toBe(AWKWARD);
    expect(await uids()).toEqual(firstUids);
  });

  test('keeps every object when the provider is exchanged for another', async () => {
    expect(await deploy({ id: 'renamed', clusterId: 'other' })).toMatchObject(SUCCEEDED);
    expect(Object.keys(app.stack.state.resources).filter((id) => id.startsWith('cluster'))).toEqual([]);
    expect(await uids()).toEqual(firstUids);
  });

  test('is destroyed, its permissions last', async () => {
    expect(await app.stack.delete()).toMatchObject(SUCCEEDED);
    expect(await world.kube.get('v1', 'Namespace', undefined, ns)).toBeUndefined();
  });
});

describe("a platform team's stack", () => {
  const PARAMETERS = { Stage: 'prod', Ranges: '10.0.0.0/8,192.0.2.0/24' };
  let app: ReturnType<typeof cdkStack>;
  let namespace: string;

  const definition =
    ({ version = '1', migration = `migrate:${version}`, hasOld = true } = {}) =>
    (stack) => {
      const common = { cluster: world.cluster.name, namespace };
      const stage = new CfnParameter(stack, 'Stage', { default: 'dev' }).valueAsString;
      const { logicalId: isProd } = new CfnCondition(stack, 'IsProd', {
        expression: Fn.conditionEquals(stage, 'prod'),
      });
      const bucket = new Bucket(stack, 'Files');
      const password = k.SecretSource.fromSecretsManager(new Secret(stack, 'password'));
      new k.K8sSecret(stack, 'login', { ...common, name: 'login', stringData: { json: JSON.stringify({ password }) } });
      new k.K8sConfigMap(stack, 'settings', {
        ...common,
        name: 'settings',
        data: { bucket: bucket.bucketName, [`in-${stage}`]: 'yes', absent: Aws.NO_VALUE, large: 'a'.repeat(20_000) },
      });
      if (hasOld) new k.K8sConfigMap(stack, 'old', { ...common, name: 'old', removalPolicy: RemovalPolicy.RETAIN });
      new k.K8sServiceAccount(stack, 'of-chart', { ...common, name: 'of-chart', createAccount: false });
      const job = new k.K8sJob(stack, 'job', {
        ...common,
        name: 'job',
        backoffLimit: 0,
        containers: [{ image: migration }],
      });
      const chart = cdk8s.Testing.chart();
      new plus.Deployment(chart, 'web', { metadata: { name: 'web' }, containers: [{ image: `web:${version}` }] });
      new k.K8sManifest(stack, 'web', { ...common, name: 'web', manifest: chart, dependsOn: [job] });
      new k.K8sService(stack, 'edge', {
        ...common,
        name: 'edge',
        type: 'LoadBalancer',
        ports: [{ name: 'http', port: 80 }, Fn.conditionIf(isProd, Aws.NO_VALUE, { name: 'debug', port: 81 })],
        publishNotReadyAddresses: Fn.conditionIf(isProd, true, false),
        loadBalancerSourceRanges: new CfnParameter(stack, 'Ranges', { type: 'CommaDelimitedList' }).valueAsList,
      });
    };
  const imageOf = async (apiVersion, kind, name) =>
    (await world.kube.get(apiVersion, kind, namespace, name)).spec.template.spec.containers[0].image;

  test('deploys lists, keys and choices that only CloudFormation knows', async () => {
    namespace = await world.namespace();
    app = cdkStack(world, 'Team');
    expect(await app.deploy(definition(), PARAMETERS)).toMatchObject(SUCCEEDED);
    const { data } = await world.kube.get('v1', 'ConfigMap', namespace, 'settings');
    expect(Object.keys(data)).toEqual(['bucket', 'in-prod', 'large']);
    expect((await world.kube.get('v1', 'Service', namespace, 'edge')).spec).toMatchObject({
      ports: [{ port: 80 }],
      publishNotReadyAddresses: true,
      loadBalancerSourceRanges: ['10.0.0.0/8', '192.0.2.0/24'],
    });
    expect(await world.kube.get('v1', 'ServiceAccount', namespace, 'of-chart')).toBeUndefined();
  });

  test('is planned with the values that it has, under the paths of its constructs', async () => {
    const { cli } = await project(world);
    const plan = (...flags) => cli('plan', app.outdir, '--stack-name', app.stack.state.stackId, ...flags);
    expect(await plan()).toMatchObject({ code: 0, stdout: expect.stringContaining('No changes') });
    expect((await plan('--parameter', 'Stage=dev')).stdout).toMatch(/^Team\/settings\n +~ update/m);

    app.synth((stack) => {
      definition({ hasOld: false })(stack);
      const data = { same: stack.node.findChild('Files').bucketName, other: new Bucket(stack, 'Other').bucketName };
      new k.K8sConfigMap(stack, 'new', { name: 'new', cluster: world.cluster.name, namespace, data });
    });
    const { code, stdout } = await plan();
    expect(code).toBe(1);
    expect(stdout).toMatch(/^Team\/old\n +> keep +ConfigMap/m);
    expect(stdout).toMatch(/^Team\/new\n +\+ create +ConfigMap .*needs Other\w+\)$/m);
    expect(stdout).toMatch(/^Team\/settings\n += unchanged/m);
  });

  test('runs its migration before the Deployment rolls', async () => {
    const failed = await app.deploy(definition({ version: '2', migration: 'stand-in/fail' }), PARAMETERS);
    expect(failed.status).toBe('UPDATE_ROLLBACK_COMPLETE');
    expect((await world.kube.get('apps/v1', 'Deployment', namespace, 'web')).metadata.generation).toBe(1);

    expect(await app.deploy(definition({ version: '2' }), PARAMETERS)).toMatchObject(SUCCEEDED);
    expect(await imageOf('batch/v1', 'Job', 'job')).toBe('migrate:2');
    expect((await world.kube.get('batch/v1', 'Job', namespace, 'job')).status.succeeded).toBe(1);
    expect(await imageOf('apps/v1', 'Deployment', 'web')).toBe('web:2');
  });
});

test("the merge keys are the API server's own", async () => {
  const documents = await Promise.all(
    ['api/v1', 'apis/apps/v1', 'apis/batch/v1', 'apis/networking.k8s.io/v1'].map((path) =>
      world.kube.request('GET', `/openapi/v3/${path}`),
    ),
  );
  const schemas = Object.assign({}, ...documents.map(({ components }) => components.schemas));
  const typed =
    /\.(Namespace|ConfigMap|Secret|PersistentVolumeClaim|Deployment|StatefulSet|CronJob|Job|Service|Ingress)$/;
  const reachable = new Set(Object.keys(schemas).filter((name) => typed.test(name)));
  const keysByList = new Map();
  for (const name of reachable) {
    for (const [field, schema] of Object.entries(schemas[name].properties ?? {})) {
      if (field === 'status') continue;
      for (const [, used] of JSON.stringify(schema).matchAll(/schemas\/([\w.-]+)"/g)) reachable.add(used);
      const keys = schema['x-kubernetes-list-map-keys'];
      if (keys) keysByList.set(field, new Set([...(keysByList.get(field) ?? []), ...keys]));
    }
  }
  expect(new Map([...MERGE_KEYS].map(([list, keys]) => [list, new Set(keys)]))).toEqual(keysByList);
});
