import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { controlPlanePath } from '../../tools/kubernetes';
import { toolPath } from '../../tools/tools';
import { type Certificates, createCertificates } from '../network/certificates';
import { freePorts, LOOPBACK } from '../network/loopback';
import { Namespaces } from './namespaces';
import { KubeAdmin } from './admin';
import { supervise, type Supervisor } from './supervisor';
import { startTokenWebhook } from './token-webhook';

/** Plain data, so that other processes can share one control plane. */
export interface ControlPlane {
  readonly url: string;
  /** Holds the data, the credentials and a log for each program. */
  readonly folder: string;
  /** The path of an administrator's kubeconfig. */
  readonly kubeconfig: string;
  readonly adminToken: string;
  readonly tls: Certificates;
}

export interface RunningControlPlane extends ControlPlane {
  readonly supervisor: Supervisor;
  /** Where its programs run, if not on the host itself. */
  readonly namespaces?: Namespaces;
  stop(): Promise<void>;
}

export interface ControlPlaneOptions {
  /** Runs it in private namespaces, where a real node can join it. It answers on the host's loopback all the same. */
  readonly inNamespaces?: boolean;
  /** The API server calls no admission webhook. */
  readonly withoutWebhooks?: boolean;
}

/** Starts a real etcd, API server and controller manager on free loopback ports. They end with this process. */
export async function startControlPlane(options: ControlPlaneOptions = {}): Promise<RunningControlPlane> {
  const folder = mkdtempSync(join(tmpdir(), 'cfn-kubernetes-'));
  let namespaces: Namespaces | undefined;
  const supervisor = supervise(folder, (command) => namespaces?.command(...command) ?? command);
  const webhook = await startTokenWebhook(folder);
  const stop = async (): Promise<void> => {
    await namespaces?.stop();
    await Promise.all([supervisor.stop(), webhook.stop()]);
  };
  try {
    if (options.inNamespaces) namespaces = await Namespaces.create(folder);
    const tls = await createCertificates(folder);
    const [apiPort, etcdPort, peerPort] = await freePorts(3);
    const url = `https://${LOOPBACK}:${apiPort}`;
    const plane = { url, folder, tls, kubeconfig: join(folder, 'kubeconfig'), adminToken: randomUUID() };
    writeCredentials(plane, webhook.url);

    await namespaces?.admit(Number(new URL(webhook.url).port));
    for (const port of [apiPort, etcdPort] as number[]) await namespaces?.publish(LOOPBACK, port, port);

    const etcdUrl = `http://${LOOPBACK}:${etcdPort}`;
    const admin = new KubeAdmin(plane);
    supervisor.start(toolPath('etcd'), etcdFlags(etcdUrl, `http://${LOOPBACK}:${peerPort}`));
    await supervisor.until('etcd', () => fetch(`${etcdUrl}/health`).then((response) => response.text()));
    supervisor.start(controlPlanePath('kube-apiserver'), apiServerFlags(plane, etcdUrl, options));
    await supervisor.until('kube-apiserver', () => admin.request('GET', '/readyz'));
    supervisor.start(controlPlanePath('kube-controller-manager'), controllerManagerFlags(plane));
    await supervisor.until('kube-controller-manager', () =>
      admin.request('GET', '/api/v1/namespaces/default/serviceaccounts/default'),
    );
    admin.close();
    return { ...plane, supervisor, namespaces, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

function kubeconfig(cluster: object, user: object): string {
  return JSON.stringify({
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name: 'local', cluster }],
    users: [{ name: 'local', user }],
    contexts: [{ name: 'local', context: { cluster: 'local', user: 'local' } }],
    'current-context': 'local',
  });
}

function writeCredentials({ folder, url, tls, adminToken }: ControlPlane, webhookUrl: string): void {
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const files = {
    kubeconfig: kubeconfig({ server: url, 'certificate-authority-data': btoa(tls.ca) }, { token: adminToken }),
    'webhook.json': kubeconfig({ server: webhookUrl }, {}),
    'tokens.csv': `${adminToken},admin,admin,system:masters\n`,
    'service-accounts.key': privateKey.export({ type: 'sec1', format: 'pem' }),
  };
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content, { mode: 0o600 });
}

function etcdFlags(clientUrl: string, peerUrl: string): string[] {
  return [
    '--data-dir=etcd',
    '--unsafe-no-fsync',
    `--listen-client-urls=${clientUrl}`,
    `--advertise-client-urls=${clientUrl}`,
    `--listen-peer-urls=${peerUrl}`,
    `--initial-advertise-peer-urls=${peerUrl}`,
    `--initial-cluster=default=${peerUrl}`,
  ];
}

function apiServerFlags({ url, tls }: ControlPlane, etcdUrl: string, options: ControlPlaneOptions): string[] {
  const webhooks = options.withoutWebhooks ? ['MutatingAdmissionWebhook', 'ValidatingAdmissionWebhook'] : [];
  return [
    `--etcd-servers=${etcdUrl}`,
    `--bind-address=${LOOPBACK}`,
    `--advertise-address=${LOOPBACK}`,
    `--secure-port=${new URL(url).port}`,
    '--endpoint-reconciler-type=none',
    // The API server dials Service addresses for webhooks. On the host, this range keeps those calls on loopback.
    `--service-cluster-ip-range=${options.inNamespaces ? '10' : '127'}.96.0.0/16`,
    '--kubelet-preferred-address-types=InternalIP',
    `--tls-cert-file=${tls.certFile}`,
    `--tls-private-key-file=${tls.keyFile}`,
    '--allow-privileged',
    '--authorization-mode=RBAC',
    '--token-auth-file=tokens.csv',
    '--authentication-token-webhook-config-file=webhook.json',
    '--authentication-token-webhook-version=v1',
    // Refusals are not remembered. An accepted token still is, for ten seconds.
    '--authentication-token-webhook-cache-ttl=0s',
    `--service-account-issuer=${url}`,
    '--service-account-key-file=service-accounts.key',
    '--service-account-signing-key-file=service-accounts.key',
    `--disable-admission-plugins=${['TaintNodesByCondition', ...webhooks].join()}`,
    '--profiling=false',
  ];
}

function controllerManagerFlags({ kubeconfig, tls }: ControlPlane): string[] {
  return [
    `--kubeconfig=${kubeconfig}`,
    `--root-ca-file=${tls.caFile}`,
    '--service-account-private-key-file=service-accounts.key',
    '--secure-port=0',
    '--leader-elect=false',
    // These two expect heartbeats and disks from a real node.
    '--controllers=*,-node-lifecycle-controller,-persistentvolume-attach-detach-controller',
    '--flex-volume-plugin-dir=volume-plugins',
    // A claim whose volume appears at an unlucky moment is bound only by the next pass, by default in 15 s.
    '--pvclaimbinder-sync-period=2s',
    '--kube-api-qps=1000',
    '--kube-api-burst=2000',
  ];
}
