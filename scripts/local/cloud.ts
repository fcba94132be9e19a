import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { Account } from './aws/account';
import { StackDescriptions } from './aws/cloudformation';
import { Ecr } from './aws/ecr';
import { Eks } from './aws/eks';
import { type AwsEndpoint, startAwsEndpoint } from './aws/endpoint';
import { Iam } from './aws/iam';
import { Lambda } from './lambda/service';
import { S3 } from './aws/s3';
import { SecretsManager } from './aws/secrets-manager';
import { ParameterStore } from './aws/ssm';
import { Sts } from './aws/sts';
import { Charts } from './charts/charts';
import { CustomResources } from './cloudformation/custom-resources';
import { startResponseBucket } from './cloudformation/response-bucket';
import { KubeAdmin } from './control-plane/admin';
import { startCluster } from './cluster/cluster';
import type { ControlPlane } from './control-plane/control-plane';

export interface LocalCloud {
  readonly account: Account;
  readonly controlPlane: ControlPlane;
  readonly kube: KubeAdmin;
  /** For temporary files. It is removed with the control plane. */
  readonly folder: string;
  readonly aws: AwsEndpoint;
  readonly iam: Iam;
  readonly eks: Eks;
  readonly secrets: SecretsManager;
  readonly parameters: ParameterStore;
  readonly s3: S3;
  readonly lambda: Lambda;
  readonly cloudFormation: CustomResources;
  readonly stackDescriptions: StackDescriptions;
  readonly charts: Charts;
  stop(): Promise<void>;
}

export interface CloudOptions {
  /** Also decides the partition. Default: us-east-1. */
  readonly region?: string;
  /** One that runs already. Default: a new one, which is stopped with the cloud. */
  readonly controlPlane?: ControlPlane;
  /** For the process of every function. */
  readonly nodeFlags?: readonly string[];
}

/** An empty AWS account on loopback, with a real Kubernetes control plane for its EKS clusters. */
export async function startLocalCloud(options: CloudOptions = {}): Promise<LocalCloud> {
  const own = options.controlPlane ? undefined : await startCluster();
  const controlPlane = (options.controlPlane ?? own)!;
  const folder = mkdtempSync(join(controlPlane.folder, 'cloud-'));
  const kube = new KubeAdmin(controlPlane);
  const account = new Account(options.region);
  const iam = new Iam(account);
  const aws = await startAwsEndpoint(iam);
  const bucket = await startResponseBucket(account.region);
  const eks = aws.add(await new Eks(account, iam, controlPlane).start());
  const lambda = aws.add(
    new Lambda({ account, iam, endpointUrl: aws.url, folder, nodeFlags: options.nodeFlags ?? [] }),
  );
  aws.add(new Sts(iam));
  const registries = { private: aws.add(new Ecr('ecr')), public: aws.add(new Ecr('ecr-public')) };
  const charts = await Charts.start(controlPlane.tls, folder, registries);
  return {
    charts,
    account,
    controlPlane,
    kube,
    folder,
    aws,
    iam,
    eks,
    lambda,
    secrets: aws.add(new SecretsManager(account)),
    parameters: aws.add(new ParameterStore(account)),
    s3: aws.add(new S3(account)),
    cloudFormation: new CustomResources(account, lambda, bucket),
    stackDescriptions: aws.add(new StackDescriptions()),
    async stop() {
      await lambda.stop();
      await Promise.all([aws.stop(), bucket.stop(), eks.stop(), charts.stop()]);
      kube.close();
      await own?.stop();
    },
  };
}
