import { spawn } from 'node:child_process';
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { type ToolName, toolPath } from '../../tools/tools';
import { type Certificates, createCertificates } from '../network/certificates';
import { freePorts, LOOPBACK } from '../network/loopback';
import { KubeAdmin } from './admin';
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
  stop(): Promise<void>;
}

const START_TIMEOUT_MS = 120_000;

/** Starts a real etcd, API server and controller manager on free loopback ports. They end with this process. */
export async function startControlPlane(): Promise<RunningControlPlane> {
  const folder = mkdtempSync(join(tmpdir(), 'cfn-kubernetes-'));
  const supervisor = supervise(folder);
  const webhook = await startTokenWebhook(folder);
  const stop = async (): Promise<void> => void (await Promise.all([supervisor.stop(), webhook.stop()]));
  try {
    const tls = await createCertificates(folder);
    const [apiPort, etcdPort, peerPort] = await freePorts(3);
    const url = `https://${LOOPBACK}:${apiPort}`;
    const plane = { url, folder, tls, kubeconfig: join(folder, 'kubeconfig'), adminToken: randomUUID() };
    writeCredentials(plane, webhook.url);

    const etcdUrl = `http://${LOOPBACK}:${etcdPort}`;
    const admin = new KubeAdmin(plane);
    supervisor.start('etcd', etcdFlags(etcdUrl, `http://${LOOPBACK}:${peerPort}`));
    await supervisor.until('etcd', () => fetch(`${etcdUrl}/health`).then((response) => response.text()));
    supervisor.start('kube-apiserver', apiServerFlags(plane, etcdUrl));
    await supervisor.until('kube-apiserver', () => admin.request('GET', '/readyz'));
    supervisor.start('kube-controller-manager', controllerManagerFlags(plane));
    await supervisor.until('kube-controller-manager', () =>
      admin.request('GET', '/api/v1/namespaces/default/serviceaccounts/default'),
    );
    admin.close();
    return { ...plane, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

interface Supervisor {
  start(tool: ToolName, flags: string[]): void;
  until(tool: ToolName, probe: () => Promise<unknown>): Promise<void>;
  stop(): Promise<unknown>;
}

function supervise(folder: string): Supervisor {
  // Detached, so that Ctrl-C leaves the cluster up while a stack is being deleted.
  const child = spawn(process.execPath, [join(__dirname, 'supervisor.mjs'), folder], {
    detached: true,
    stdio: ['pipe', 'pipe', 'ignore'],
  });
  child.stdin.on('error', () => undefined);
  const lastWords = text(child.stdout);
  return {
    start: (tool, flags) => child.stdin.write(`${JSON.stringify([toolPath(tool), ...flags])}\n`),
    async until(tool, probe) {
      const deadline = Date.now() + START_TIMEOUT_MS;
      for (;;) {
        try {
          return void (await probe());
        } catch (cause) {
          if (child.exitCode !== null) throw new Error(await lastWords, { cause });
          if (Date.now() > deadline) throw new Error(`${tool} did not become ready.`, { cause });
          await sleep(100);
        }
      }
    },
    stop() {
      child.stdin.end();
      return lastWords;
    },
  };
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

function apiServerFlags({ url, tls }: ControlPlane, etcdUrl: string): string[] {
  return [
    `--etcd-servers=${etcdUrl}`,
    `--bind-address=${LOOPBACK}`,
    `--advertise-address=${LOOPBACK}`,
    `--secure-port=${new URL(url).port}`,
    '--endpoint-reconciler-type=none',
    // The API server dials Service addresses for webhooks. This range keeps those calls on loopback.
    '--service-cluster-ip-range=127.96.0.0/16',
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
    '--disable-admission-plugins=TaintNodesByCondition',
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
