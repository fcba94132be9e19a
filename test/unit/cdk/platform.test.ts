// The library beside the rest of a platform: IAM, aws-cdk-lib's clusters, cdk8s, and another copy of itself.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Aspects, CfnCondition, CfnParameter, CfnResource, Fn, SecretValue, Stack } from 'aws-cdk-lib';
import { Vpc } from 'aws-cdk-lib/aws-ec2';
import { CfnRepository } from 'aws-cdk-lib/aws-ecr';
import * as eksV1 from 'aws-cdk-lib/aws-eks';
import * as eks from 'aws-cdk-lib/aws-eks-v2';
import * as iam from 'aws-cdk-lib/aws-iam';
import { LayerVersion } from 'aws-cdk-lib/aws-lambda';
import { Bucket } from 'aws-cdk-lib/aws-s3';
import { Secret } from 'aws-cdk-lib/aws-secretsmanager';
import * as cdk8s from 'cdk8s';
import * as plus from 'cdk8s-plus-34';
import * as k from '../../../cdk/index';
import { Evaluator } from '../../../core/cloudformation/template/evaluate';
import { prerequisitesOf } from '../../../core/cloudformation/template/graph';
import { readTemplate } from '../../../core/cloudformation/template/read';
import { PROJECT_ROOT, toolPath } from '../../../scripts/tools/tools';
import { LONG } from '../../support/tier';
import * as s from './synth';

const { cluster, containers } = s;
let stack;
beforeEach(() => (stack = s.newStack('Test', s.ENV)));

const make = (Kind, id, props = {}) => new Kind(stack, id, { name: id, cluster, ...props });
const named = (options = {}, id = 'c', scope = stack) =>
  k.KubernetesCluster.fromClusterName(scope, id, 'prod', options);
const created = (props = {}) => new k.KubernetesCluster(stack, 'c', { name: 'prod', version: '1.35', ...props });
const reading = (id, secret, props = {}) =>
  make(k.K8sSecret, id, { stringData: { a: k.SecretSource.fromSecretsManager(secret) }, ...props });
const evaluator = (lookup) => new Evaluator(readTemplate(s.synth(stack).templateFullPath), { lookup });
const warnings = () => s.warningsOf(stack).filter((text) => text.includes('cfn-kubernetes:'));

/** The types of all that CloudFormation creates before a construct. */
function before(construct) {
  const ids = [...prerequisitesOf(evaluator().graph(), s.logicalId(construct))];
  return ids.map((id) => s.synth(stack).template.Resources[id].Type);
}

function firstModuleCluster() {
  return new eksV1.Cluster(stack, 'e', {
    clusterName: 'prod',
    version: { version: '1.35' },
    kubectlLayer: LayerVersion.fromLayerVersionArn(stack, 'layer', 'arn:aws:lambda:eu-west-1:1:layer:k:1'),
    authenticationMode: eksV1.AuthenticationMode.API_AND_CONFIG_MAP,
  });
}

describe('a cluster', () => {
  const secret = () => new Secret(stack, 's');
  test.each([
    [
      () => named({ accessPolicy: [] }),
      "Test/c: a KubernetesCluster has no prop 'accessPolicy'. Did you mean 'accessPolicies'?",
    ],
    [() => named({ provider: { stateNamspace: 'a' } }), "'provider.stateNamspace'. Did you mean 'stateNamespace'?"],
    [() => named({ provider: { vpcSubnets: { subnetTyp: 'a' } } }), "mean 'subnetType'?"],
    [() => created({ endpointAcess: 1 }), "mean 'endpointAccess'?"],
    [() => created({ clusterName: 'a' }), "no prop 'clusterName'"],
    [() => created({ compute: { nodePool: [] } }), "mean 'nodePools'?"],
    [() => created({ cloud: 'gcp', credentials: { secret: secret(), jsonkey: 'a' } }), "mean 'jsonKey'?"],
    [() => k.KubernetesCluster.fromKubeconfigSecret(stack, 'c', secret(), { contxt: 'a' }), "mean 'context'?"],
    [() => k.KubernetesCluster.fromCluster(stack, 'c', {}, { region: 'a' }), "no prop 'region'"],
    [() => k.SecretSource.fromSecretsManager(secret(), 'a', { versionID: 'a' }), "mean 'versionId'?"],
  ])('refuses unknown option %#', (build, message) => {
    expect(build).toThrow(message);
  });

  test('takes an option that only aws-cdk-lib declares', () => {
    expect(created({ prune: false }).eksCluster.prune).toBe(false);
  });

  test('of the first EKS module is found by its name', () => {
    const legacy = firstModuleCluster();
    const wrapped = k.KubernetesCluster.fromCluster(stack, 'c', legacy);
    expect(make(k.K8sConfigMap, 'a').cluster).toBe(wrapped);
    expect(make(k.K8sConfigMap, 'b', { cluster: legacy.clusterName }).cluster).toBe(wrapped);
    expect(warnings()).toEqual([]);
  });

  test('that CloudFormation names can be wrapped, and is found by its attribute', () => {
    const own = new eks.Cluster(stack, 'e', { version: eks.KubernetesVersion.of('1.35') });
    const wrapped = k.KubernetesCluster.fromCluster(stack, 'c', own);
    const config = make(k.K8sConfigMap, 'a', { cluster: own.clusterName });
    expect(config.cluster).toBe(wrapped);
    expect(before(config)).toContain('AWS::EKS::Cluster');
  });

  test.each([
    firstModuleCluster,
    () => new eks.Cluster(stack, 'e', { clusterName: 'prod', version: eks.KubernetesVersion.of('1.35') }),
  ])('that the app creates but does not wrap gets a warning (%#)', (create) => {
    make(k.K8sConfigMap, 'a');
    create();
    expect(warnings()).toEqual([expect.stringContaining('KubernetesCluster.fromCluster()')]);
  });

  test('is followed with its standalone node groups, but for one that waits for the resource', () => {
    const owned = created({ defaultCapacityType: eks.DefaultCapacityType.NODEGROUP, defaultCapacity: 0 });
    const config = make(k.K8sConfigMap, 'a');
    const [early, late] = ['early', 'late'].map((id) => new eks.Nodegroup(stack, id, { cluster: owned.eksCluster }));
    late.node.addDependency(config);
    expect(s.resourceOf(config).DependsOn).toContain(s.logicalId(early));
    expect(s.resourceOf(config).DependsOn).not.toContain(s.logicalId(late));
  });

  test.each([
    [{}, undefined],
    [
      { kubectlPrivateSubnetIds: ['subnet-1'], kubectlSecurityGroupId: 'sg-1' },
      { SubnetIds: ['subnet-1'], SecurityGroupIds: ['sg-1'] },
    ],
    [{ kubectlPrivateSubnetIds: ['subnet-1'] }, { SubnetIds: ['subnet-1'], SecurityGroupIds: [expect.anything()] }],
  ])('imported by the first EKS module with %j gets an access entry and that network', (attributes, network) => {
    const vpc = Vpc.fromVpcAttributes(stack, 'vpc', { vpcId: 'vpc-1', availabilityZones: ['a'] });
    const imported = eksV1.Cluster.fromClusterAttributes(stack, 'e', { clusterName: 'prod', vpc, ...attributes });
    const { provider } = k.KubernetesCluster.fromCluster(stack, 'c', imported);
    expect(s.resourceOf(provider.handler).Properties.VpcConfig).toEqual(network);
    expect(s.ofType(stack, 'AWS::EKS::AccessEntry')).toHaveLength(1);
  });

  test('has one access entry for a role that two providers share', () => {
    const role = new iam.Role(stack, 'role', { assumedBy: new iam.ServicePrincipal('lambda.amazonaws.com') });
    const users = ['a', 'b'].map((id) =>
      make(k.K8sConfigMap, `x${id}`, { cluster: named({ provider: { role } }, id) }),
    );
    expect(s.ofType(stack, 'AWS::EKS::AccessEntry')).toHaveLength(1);
    for (const user of users) expect(before(user)).toContain('AWS::EKS::AccessEntry');
    const other = new Stack(stack.node.scope, 'Other', s.ENV);
    expect(() => named({ provider: { role } }, 'c', other)).toThrow('Test/a/AccessEntry is the access entry');
    expect(() => named({ provider: { role }, accessPolicies: [] }, 'd')).toThrow('is the access entry');
  });
});

describe("the provider's role", () => {
  const secretArn = (id) => `arn:aws:secretsmanager:ap-southeast-2:111122223333:secret:${id}-abcdefghijkl-AbCdEf`;
  const policies = () => {
    const values = evaluator(secretArn);
    return Object.entries(s.synth(stack).template.Resources)
      .filter(([, { Type }]) => /IAM::(Managed)?Policy/.test(Type))
      .map(([id, resource]) => ({ id, ...resource, document: values.typedProperties(id).PolicyDocument }));
  };
  const sizes = (type) =>
    policies().flatMap(({ Type, document }) => (Type === type ? JSON.stringify(document).length : []));
  const secretsIn = (list) =>
    list
      .flatMap(({ document }) => document.Statement)
      .flatMap(({ Action, Resource }) => (Action === 'secretsmanager:GetSecretValue' ? Resource : []));
  const condition = (id) => new CfnCondition(stack, id, { expression: Fn.conditionEquals('a', 'a') });

  const count = LONG ? 200 : 60;
  test(`fits IAM's limits with ${count} resources that each read their own secret, and may read no other`, () => {
    const secrets = Array.from({ length: count }, (_, n) => new Secret(stack, `secret${n}`));
    const readers = secrets.map((secret, n) => reading(`x${n}`, secret));
    const conditional = readers.at(-1).node.defaultChild;
    const isProd = condition('IsProd');
    Aspects.of(stack).add({ visit: (node) => node === conditional && (node.cfnOptions.condition = isProd) });
    const uid = SecretValue.unsafePlainText(readers[0].output('{.metadata.uid}'));
    secrets.push(new Secret(stack, 'derived', { secretStringValue: uid }));
    readers.push(reading('after', secrets.at(-1)));

    expect(sizes('AWS::IAM::Policy').reduce((a, b) => a + b)).toBeLessThanOrEqual(10_240);
    expect(sizes('AWS::IAM::ManagedPolicy').length).toBeLessThanOrEqual(10);
    expect(Math.max(...sizes('AWS::IAM::ManagedPolicy'))).toBeLessThanOrEqual(6_144);
    const all = policies();
    const arns = secrets.map((secret) => secretArn(s.logicalId(secret)));
    expect(secretsIn(all).sort()).toEqual([...arns].sort());
    readers.forEach((reader, n) => {
      const { DependsOn } = s.resourceOf(reader);
      expect(secretsIn(all.filter(({ id }) => DependsOn.includes(id)))).toContain(arns[n]);
    });
    expect(secretsIn(all.filter(({ Condition }) => Condition === 'IsProd'))).toEqual([arns[count - 1]]);
    expect(warnings()).toEqual([]);
  });

  test('is reported when the reads cannot fit', () => {
    for (let n = 0; n < 60; n++) {
      reading(`x${n}`, new Secret(stack, `s${n}`)).node.defaultChild.cfnOptions.condition = condition(`If${n}`);
    }
    expect(warnings()).toEqual([expect.stringContaining("do not fit IAM's limits")]);
  });

  test('stays as it is when immutable, however many read', () => {
    named({ provider: { role: iam.Role.fromRoleName(stack, 'role', 'mine', { mutable: false }) } });
    for (let n = 0; n < 60; n++) reading(`x${n}`, new Secret(stack, `s${n}`));
    expect(policies()).toEqual([]);
  });

  test('is listed in the report of customized roles', () => {
    iam.Role.customizeRoles(stack, { usePrecreatedRoles: { 'Test/c/Provider/Role': 'made-by-hand' } });
    reading('x', new Secret(stack, 'db'), { cluster: named() });
    const report = readFileSync(join(s.synth(stack).assembly.directory, 'iam-policy-report.txt'), 'utf8');
    for (const action of ['logs:PutLogEvents', 'lambda:InvokeFunction', 'eks:DescribeCluster', 'Test/db/Resource']) {
      expect(report).toContain(action);
    }
  });

  test("a construct's condition reaches all that it makes", () => {
    const both = [reading('x', new Secret(stack, 'db')), make(k.K8sServiceAccount, 'a')];
    new Bucket(stack, 'bucket').grantRead(both[1]);
    const isProd = condition('IsProd');
    for (const one of both) one.node.defaultChild.cfnOptions.condition = isProd;
    s.synth(stack);
    const made = both.flatMap(({ node }) => node.findAll()).filter((one) => CfnResource.isCfnResource(one));
    expect(made.map((one) => s.resourceOf(one).Condition)).toEqual(Array(6).fill('IsProd'));
  });
});

describe('a chart in a registry', () => {
  const release = (props) => make(k.K8sHelmRelease, 'r', { version: '1.0.0', ...props });

  test.each([
    [() => ({ chart: 'karpenter', repository: 'oci://public.ecr.aws/karpenter' }), []],
    [() => ({ chart: 'karpenter', repository: 'oci://public.ecr.aws/karpenter/karpenter' }), ["write chart: 'oci://"]],
    [() => ({ chart: 'app', repository: 'oci://1.dkr.ecr.eu-west-1.amazonaws.com/app/' }), ["write chart: 'oci://"]],
    [() => ({ chart: `oci://${Fn.importValue('Uri')}` }), ['If it is ECR']],
    [() => ({ chart: Fn.importValue('Chart') }), ['If it is ECR']],
    [() => ({ chart: `oci://ghcr.io/${Fn.importValue('Name')}` }), []],
  ])('is warned about only where it may be wrong (%#)', (props, expected) => {
    release(props());
    expect(warnings()).toEqual(expected.map((text) => expect.stringContaining(text)));
  });

  test("may be pulled by a repository's own URI", () => {
    const repository = new CfnRepository(stack, 'charts');
    const chart = release({ chart: `oci://${repository.attrRepositoryUri}` });
    expect(s.resourcesAllowed(chart, 'ecr:BatchGetImage')).toEqual([stack.resolve(repository.attrArn)]);
  });
});

describe('a service account', () => {
  const trustOf = (account) => s.resourceOf(account.role).Properties.AssumeRolePolicyDocument.Statement;

  test('gives its pods a role by Pod Identity, and they wait for every policy of it', () => {
    const account = make(k.K8sServiceAccount, 'app', { namespace: 'shop' });
    const web = make(k.K8sDeployment, 'web', { namespace: 'shop', containers, serviceAccount: account });
    const job = make(k.K8sJob, 'job', { namespace: 'shop', containers, serviceAccountName: 'app' });
    new Bucket(stack, 'bucket').grantRead(account);
    const statements = [new iam.PolicyStatement({ actions: ['sqs:SendMessage'], resources: ['*'] })];
    new iam.ManagedPolicy(stack, 'more', { roles: [account.role], statements });

    expect(s.objectOf(web).spec.template.spec).toEqual({ serviceAccountName: 'app', containers: expect.anything() });
    expect(trustOf(account)).toEqual([
      {
        Effect: 'Allow',
        Action: ['sts:AssumeRole', 'sts:TagSession'],
        Principal: { Service: 'pods.eks.amazonaws.com' },
      },
    ]);
    expect(s.ofType(stack, 'AWS::EKS::PodIdentityAssociation').map(({ Properties }) => Properties)).toEqual([
      { ClusterName: 'prod', Namespace: 'shop', ServiceAccount: 'app', RoleArn: stack.resolve(account.role.roleArn) },
    ]);
    // The bucket comes first only by way of the role's policy.
    const needed = ['AWS::EKS::PodIdentityAssociation', 'AWS::S3::Bucket', 'AWS::IAM::ManagedPolicy'];
    for (const user of [web, job]) expect(before(user)).toEqual(expect.arrayContaining(needed));
  });

  test.each([
    ['Auto Mode', () => created(), 0],
    ['node groups', () => created({ defaultCapacityType: eks.DefaultCapacityType.NODEGROUP }), 1],
    [
      'an agent of its own',
      () => new eks.Addon(stack, 'agent', { cluster: created().eksCluster, addonName: 'eks-pod-identity-agent' }),
      1,
    ],
  ])('waits for the agent of a cluster with %s', (_, create, agents) => {
    create();
    const accounts = ['a', 'b'].map((id) => make(k.K8sServiceAccount, id));
    expect(s.ofType(stack, 'AWS::EKS::Addon')).toHaveLength(agents);
    for (const account of accounts)
      expect(before(account).filter((type) => type === 'AWS::EKS::Addon')).toHaveLength(agents);
  });

  test('by IRSA is trusted for that account alone, and names its role', () => {
    const arn = 'arn:aws:iam::111122223333:oidc-provider/oidc.example/id/1';
    const openIdConnectProvider = iam.OpenIdConnectProvider.fromOpenIdConnectProviderArn(stack, 'oidc', arn);
    const account = make(k.K8sServiceAccount, 'app', { identityType: eks.IdentityType.IRSA, openIdConnectProvider });
    const StringEquals = {
      'oidc.example/id/1:aud': 'sts.amazonaws.com',
      'oidc.example/id/1:sub': 'system:serviceaccount:default:app',
    };
    expect(trustOf(account)).toEqual([
      {
        Effect: 'Allow',
        Action: 'sts:AssumeRoleWithWebIdentity',
        Principal: { Federated: arn },
        Condition: { StringEquals },
      },
    ]);
    expect(stack.resolve(account.objects[0].metadata.annotations)).toEqual({
      'eks.amazonaws.com/role-arn': stack.resolve(account.role.roleArn),
    });
    expect(s.ofType(stack, 'AWS::EKS::PodIdentityAssociation')).toEqual([]);
  });

  test("by IRSA uses a new cluster's own identity provider", () => {
    stack.node.setContext('@aws-cdk/aws-eks:useNativeOidcProvider', true);
    const account = make(k.K8sServiceAccount, 'app', { cluster: created(), identityType: eks.IdentityType.IRSA });
    expect(before(account)).toEqual(
      expect.arrayContaining(['Custom::AWSCDKCfnJson', expect.stringMatching(/OIDC|OpenId/)]),
    );
  });

  test('serves a chart that names it, and one that creates it', () => {
    const own = make(k.K8sServiceAccount, 'own');
    const charts = make(k.K8sServiceAccount, 'charts', { namespace: 'dns', createAccount: false });
    const chart = 'oci://a.test/a';
    const values = { controller: { serviceAccount: { create: false, name: own.name } } };
    const releases = [
      make(k.K8sHelmRelease, 'a', { chart, values }),
      make(k.K8sHelmRelease, 'b', { chart, namespace: 'dns' }),
    ];
    expect(releases.map(s.follows)).toEqual([['own'], ['charts']]);
    expect(s.propertiesOf(charts).Objects).toEqual([]);
    expect(s.ofType(stack, 'AWS::EKS::PodIdentityAssociation')).toHaveLength(2);
  });

  test.each([
    [() => ({ identityType: 'irsa' }), "identityType is 'irsa'"],
    [() => ({ identityType: eks.IdentityType.IRSA }), 'Pass openIdConnectProvider'],
    [() => ({ createAccount: false, name: 'App' }), "'App' is not a valid name"],
    [() => ({ createAccount: false, labels: {} }), 'labels has no effect'],
    [() => ({ cluster: named({ region: 'us-east-1', accessEntry: false }) }), 'Pod Identity needs an EKS cluster'],
  ])('refuses mistake %#', (props, message) => {
    expect(() => make(k.K8sServiceAccount, 'app', props())).toThrow(message);
  });
});

describe('a manifest', () => {
  test('takes a cdk8s chart as it is at synth, with its tokens', () => {
    const chart = cdk8s.Testing.chart();
    const [text, replicas] = [new CfnParameter(stack, 'T'), new CfnParameter(stack, 'N', { type: 'Number' })];
    const isOn = new CfnCondition(stack, 'IsOn', { expression: Fn.conditionEquals(text, 'v1') });
    const image = `a:${text.valueAsString}`;
    new plus.Deployment(chart, 'web', { replicas: replicas.valueAsNumber, containers: [{ image }] });
    const manifest = make(k.K8sManifest, 'm', { manifest: chart });
    const password = k.SecretSource.fromSecretsManager(new Secret(stack, 'db'));
    const spec = {
      password,
      text,
      on: Fn.conditionIf(isOn.logicalId, true, false),
      zones: Fn.split(',', image),
    };
    new cdk8s.ApiObject(chart, 'late', { apiVersion: 'a.test/v1', kind: 'Late', metadata: { namespace: 'ns' }, spec });
    make(k.K8sNamespace, 'ns');

    const { Objects, Parameters } = s.receivedBy(manifest, { T: 'v1', N: '3' });
    expect(JSON.parse(Objects[0].content).items).toMatchObject([
      {
        kind: 'Deployment',
        spec: { replicas: 3, template: { spec: { containers: [{ image: 'a:{{parameter:cdk1}}' }] } } },
      },
      {
        kind: 'Late',
        spec: { password: '{{secret:cdk1}}', text: '{{parameter:cdk1}}', on: true, zones: '{{parameter:cdk2}}' },
      },
    ]);
    expect(Parameters).toEqual({ cdk1: 'v1', cdk2: ['a:v1'] });
    expect(s.follows(manifest)).toEqual(['ns']);
  });

  test.each([
    ['an app', ({ chart }) => chart.node.root, ['outer', 'inner']],
    ['a chart, with the charts inside it', ({ chart }) => chart, ['outer', 'inner']],
    ['a construct of cdk8s-plus', ({ outer }) => outer, ['outer']],
    ['an object', ({ outer }) => cdk8s.ApiObject.of(outer), ['outer']],
  ])('takes %s', (_, choose, expected) => {
    const chart = cdk8s.Testing.chart();
    const outer = new plus.ConfigMap(chart, 'a', { metadata: { name: 'outer' } });
    new plus.ConfigMap(new cdk8s.Chart(chart, 'nested'), 'b', { metadata: { name: 'inner' } });
    const { objects } = make(k.K8sManifest, 'm', { manifest: choose({ chart, outer }) });
    expect(objects.map(({ metadata }) => metadata.name)).toEqual(expected);
  });

  test('takes a Kustomize folder, and a file in UTF-16', () => {
    const manifestPath = s.folderWith({
      'kustomization.yaml': 'namePrefix: prod-\nresources: [a.json]',
      'a.json': JSON.stringify(s.configMap('a')),
      'wide.yaml': Buffer.from(`\ufeff${JSON.stringify(s.configMap('b'))}`, 'utf16le'),
    });
    const restore = jest.replaceProperty(process, 'env', { ...process.env, PATH: join(toolPath('kubectl'), '..') });
    make(k.K8sManifest, 'a', { manifestPath });
    restore.restore();
    make(k.K8sManifest, 'b', { manifestPath: join(manifestPath, 'wide.yaml') });
    expect(k.K8sResource.objectsIn(stack).map(({ metadata }) => metadata.name)).toEqual(['prod-a', 'b']);
  });
});

test('two copies of the package work together', () => {
  const other = jest.requireActual(join(PROJECT_ROOT, 'dist/index.js'));
  expect(other.K8sSecret).not.toBe(k.K8sSecret);
  const shared = named();
  make(other.K8sNamespace, 'ns', { cluster: shared });
  const secret = make(other.K8sSecret, 'login', {
    stringData: { a: k.SecretSource.fromSecretsManager(new Secret(stack, 's')) },
  });
  const web = make(k.K8sDeployment, 'web', { containers: [{ ...containers[0], envFrom: [secret] }] });
  const service = make(other.K8sService, 'svc', { selector: web });
  const ingress = make(k.K8sIngress, 'in', { defaultBackend: service });
  const config = make(k.K8sConfigMap, 'config', { namespace: 'ns' });
  expect([web, service, ingress, config].map(s.follows)).toEqual([['login'], ['web'], ['svc'], ['ns']]);
  expect(s.objectOf(secret).stringData).toEqual({ a: '{{secret:cdk1}}' });
  expect(s.ofType(stack, 'AWS::Lambda::Function')).toHaveLength(1);
  expect(other.K8sResource.objectsIn(stack)).toHaveLength(6);
  expect(web).not.toBeInstanceOf(k.K8sStatefulSet);
});

test('the aws-cdk-lib under test is the one that was asked for', () => {
  const installed = JSON.parse(readFileSync(join(PROJECT_ROOT, 'node_modules/aws-cdk-lib/package.json'), 'utf8'));
  expect(Stack[Symbol.for('jsii.rtti')].version).toBe(process.env.EXPECTED_CDK_VERSION ?? installed.version);
});
