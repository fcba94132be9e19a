import { createServer } from 'node:http';
import { ADMIN_GROUP } from '../control-plane/admin';
import type { ControlPlane } from '../control-plane/control-plane';
import { registerVerifier, type TokenQuestion, type TokenStatus } from '../control-plane/token-webhook';
import { type Answer, answering, json, listen, LOOPBACK } from '../network/loopback';
import { Account } from './account';
import { verifyEksToken } from './eks-token';
import type { Iam } from './iam';
import { AwsError, type AwsRequest, type AwsService, unknownOperation } from './service';

export interface AccessEntry {
  /** Whether it has the cluster administrator policy. Default: unless `groups` are given. */
  readonly admin?: boolean;
  readonly groups?: string[];
}

export interface ClusterOptions {
  readonly controlPlane?: ControlPlane;
  /** Where clients are sent, when that is a proxy in front of the control plane. */
  readonly endpoint?: string;
  readonly region?: string;
  readonly accountId?: string;
}

export class EksCluster {
  status: 'CREATING' | 'ACTIVE' | 'UPDATING' | 'DELETING' | 'FAILED' | 'PENDING' = 'ACTIVE';
  readonly arn: string;
  /** Base64, as DescribeCluster gives it. */
  certificateAuthority: string;
  private readonly entries = new Map<string, string[]>();

  constructor(
    readonly name: string,
    readonly region: string,
    accountId: string,
    readonly controlPlane: ControlPlane,
    public endpoint: string,
  ) {
    this.arn = new Account(region, accountId).arn('eks', `cluster/${name}`);
    this.certificateAuthority = btoa(controlPlane.tls.ca);
  }

  grant(roleArn: string, { groups, admin = !groups }: AccessEntry = {}): void {
    const all = [...(groups ?? []), ...(admin ? [ADMIN_GROUP] : [])];
    this.entries.set(roleArn, all);
  }

  /** The API server goes on accepting a token that it has seen for up to ten seconds. */
  revoke(roleArn: string): void {
    this.entries.delete(roleArn);
  }

  groupsOf(roleArn: string): string[] | undefined {
    return this.entries.get(roleArn);
  }
}

/** DescribeCluster, and the check of EKS tokens for each control plane that a cluster names. */
export class Eks implements AwsService {
  readonly signingName = 'eks';
  readonly protocol = 'rest-json';
  /** By ARN. */
  readonly clusters = new Map<string, EksCluster>();
  /** Why each refused token was refused. The API server tells its client nothing. */
  readonly refusals: string[] = [];
  private verifierUrl = '';
  private readonly cleanups: (() => unknown)[] = [];

  constructor(
    private readonly account: Account,
    private readonly iam: Iam,
    private readonly defaultPlane: ControlPlane,
  ) {}

  async start(): Promise<this> {
    const serve = answering((_, body) => json(this.review(JSON.parse(body.toString()))));
    const { port, stop } = await listen(createServer(serve));
    this.verifierUrl = `http://${LOOPBACK}:${port}`;
    this.cleanups.push(stop);
    return this;
  }

  async stop(): Promise<void> {
    for (const cleanup of this.cleanups.reverse()) await cleanup();
  }

  addCluster(name: string, options: ClusterOptions = {}): EksCluster {
    const { controlPlane = this.defaultPlane, region = this.account.region, accountId = this.account.id } = options;
    const cluster = new EksCluster(name, region, accountId, controlPlane, options.endpoint ?? controlPlane.url);
    this.clusters.set(cluster.arn, cluster);
    this.cleanups.push(registerVerifier(controlPlane, this.iam.keyPrefix, this.verifierUrl));
    return cluster;
  }

  /** A cluster in the stand-in's own account and region. */
  cluster(name: string): EksCluster | undefined {
    return this.clusters.get(this.account.arn('eks', `cluster/${name}`));
  }

  removeCluster(cluster: EksCluster): void {
    this.clusters.delete(cluster.arn);
  }

  handle(request: AwsRequest): Answer {
    const [, encodedName] = /^\/clusters\/([^/]+)$/.exec(request.url.pathname) ?? [];
    if (request.method !== 'GET' || !encodedName) throw unknownOperation(request);
    const name = decodeURIComponent(encodedName);
    const arn = request.account.arn('eks', `cluster/${name}`);
    request.authorize('eks:DescribeCluster', arn);
    const cluster = this.clusters.get(arn);
    if (!cluster) throw new AwsError(404, 'ResourceNotFoundException', `No cluster found for name: ${name}.`);
    const { status, endpoint, certificateAuthority: data } = cluster;
    const address = status === 'CREATING' ? { certificateAuthority: {} } : { endpoint, certificateAuthority: { data } };
    return json({ cluster: { name, arn, status, version: '1.34', ...address } });
  }

  /** Several clusters may share a control plane, which then accepts a token for any of them. */
  private review({ token, controlPlane }: TokenQuestion): TokenStatus {
    const reasons: string[] = [];
    for (const cluster of this.clusters.values()) {
      if (cluster.controlPlane.url !== controlPlane) continue;
      try {
        const { roleArn, arn } = verifyEksToken(this.iam, token, cluster);
        const groups = cluster.groupsOf(roleArn);
        if (groups) return { authenticated: true, user: { username: arn, groups } };
        reasons.push(`${cluster.name}: ${roleArn} has no access entry`);
      } catch (error) {
        reasons.push(`${cluster.name}: ${(error as Error).message}`);
      }
    }
    this.refusals.push(reasons.join('; '));
    return { authenticated: false };
  }
}
