import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { SecretGone } from '../../../../core/aws/secrets';
import { connect, connectLikeKubectl } from '../../../../core/clusters/connect';
import { inClusterContext } from '../../../../core/clusters/in-cluster';
import { connectToContext } from '../../../../core/clusters/kubeconfig-connection';
import { ClusterGone } from '../../../../core/kube/connection';
import { Deadline } from '../../../../core/net/deadline';
import { selfSigned, serveAws, setEnv } from '../../../support/loopback';

// Neither is used, and jest would spend a minute transforming them.
jest.mock('@kubernetes/client-node/dist/gen/index.js', () => ({}));
jest.mock('@kubernetes/client-node/dist/oidc_auth.js', () => ({
  OpenIDConnectAuth: class {
    isAuthProvider = () => false;
  },
}));

const { cert, key } = selfSigned();
const server = 'https://127.0.0.1:6443';
const soon = () => Deadline.after(4000);
let folder;

beforeEach(() => (folder = mkdtempSync(path.join(tmpdir(), 'kubeconfig-'))));
afterEach(() => rmSync(folder, { recursive: true }));

function write(name, content) {
  const file = path.join(folder, name);
  mkdirSync(path.dirname(file), { recursive: true });
  writeFileSync(file, content, { mode: 0o700 });
  return file;
}

const kubeconfig = (user, cluster = {}, name = 'one') =>
  JSON.stringify({
    'current-context': name,
    contexts: [{ name, context: { cluster: name, user: 'me' } }],
    clusters: [{ name, cluster: { server, ...cluster } }],
    users: [{ name: 'me', user }],
  });

function fromFile(text, deadline = soon()) {
  setEnv({ KUBECONFIG: write('config', text), CLUSTER_NAME: undefined });
  return connect(undefined, deadline);
}

async function fromSecret(SecretString, Context?) {
  await serveAws(() => ({ body: { SecretString } }));
  return connect({ KubeconfigSecret: 'access', Context }, soon());
}

describe('files', () => {
  test('a list merges as in kubectl: missing files are skipped, the first wins, paths stay with their file', async () => {
    write('b/ca.pem', cert);
    const first = write('a/config', kubeconfig({ token: 'first' }));
    const second = write('b/config', kubeconfig({ token: 'second' }, { 'certificate-authority': 'ca.pem' }, 'two'));
    setEnv({ KUBECONFIG: [path.join(folder, 'missing'), write('empty', '# nothing\n'), first, '', second].join(':') });
    expect((await connectLikeKubectl(undefined, soon())).name).toBe('Cluster one');
    const chosen = await connectLikeKubectl('two', soon());
    expect([chosen.tls.ca, await chosen.headers()]).toEqual([cert, { authorization: 'Bearer first' }]);
    await expect(connectLikeKubectl('three', soon())).rejects.toThrow(
      'no context "three". Choose one of its contexts: one, two.',
    );
  });

  test('a KUBECONFIG that does not exist falls back to nothing', async () => {
    setEnv({ KUBECONFIG: path.join(folder, 'missing') });
    await expect(connectLikeKubectl(undefined, soon())).rejects.toThrow('missing does not exist');
  });

  test('a byte order mark, CRLF, an empty document and a context with no user', async () => {
    const yaml = `\ufeff---\n---\ncurrent-context: a\nusers: null\ncontexts: [{name: a, context: {cluster: a}}]
clusters:\n- name: a\n  cluster:\n    server: ${server}/k8s/\n    certificate-authority-data: ${btoa(cert)}\n`;
    expect(await fromFile(yaml.replaceAll('\n', '\r\n'))).toMatchObject({ server: `${server}/k8s`, tls: { ca: cert } });
  });

  test('a token file is read again after a refusal', async () => {
    write('token', 'old\n');
    const connection = await fromFile(kubeconfig({ tokenFile: 'token' }));
    write('token', 'new\n');
    expect(await connection.headers()).toEqual({ authorization: 'Bearer old' });
    connection.forgetCredentials();
    expect(await connection.headers()).toEqual({ authorization: 'Bearer new' });
  });

  test('no credentials go to a server without TLS', async () => {
    const connection = await fromFile(kubeconfig({ token: 't' }, { server: 'http://127.0.0.1:8001' }));
    expect(await connection.headers()).toEqual({});
  });

  test('a plugin runs once for many requests, and is told the API version', async () => {
    write('plugin', `#!/bin/sh\necho "$KUBERNETES_EXEC_INFO" >> "$1"\necho '{"status":{"token":"t"}}'`);
    const log = path.join(folder, 'log');
    const connection = await fromFile(
      kubeconfig({ exec: { apiVersion: 'v9', command: './plugin', args: [log], env: null } }),
    );
    expect(await Promise.all([connection.headers(), connection.headers()])).toEqual(
      Array(2).fill({ authorization: 'Bearer t' }),
    );
    expect(JSON.parse(readFileSync(log, 'utf8'))).toMatchObject({ apiVersion: 'v9', kind: 'ExecCredential' });
  });

  test.each([
    ['echo canary', /its plugin did not print JSON$/],
    ['echo Sign in first >&2; exit 1', /gave no credentials: Sign in first$/],
    ['sleep 1', /gave no credentials in time$/],
  ])('a plugin that does "%s"', async (script, message) => {
    const command = write('plugin', `#!/bin/sh\n${script}`);
    await expect(fromFile(kubeconfig({ exec: { command } }), Deadline.after(700))).rejects.toThrow(message);
  });
});

test("in a pod, the service account's files are used", async () => {
  setEnv({ KUBERNETES_SERVICE_HOST: undefined });
  expect(inClusterContext(folder)).toBeUndefined();
  setEnv({ KUBERNETES_SERVICE_HOST: '::1', KUBERNETES_SERVICE_PORT: '443' });
  write('ca.crt', cert);
  write('token', 'pod');
  const connection = await connectToContext(inClusterContext(folder), 'The pod', soon());
  expect(connection).toMatchObject({ server: 'https://[::1]', tls: { ca: cert } });
  expect(await connection.headers()).toEqual({ authorization: 'Bearer pod' });
});

describe('a secret', () => {
  test('gives certificates, a server name and a proxy', async () => {
    const user = { 'client-certificate-data': btoa(cert), 'client-key-data': btoa(key), as: 'ops' };
    const cluster = {
      'insecure-skip-tls-verify': true,
      'tls-server-name': 'api',
      'proxy-url': 'http://127.0.0.1:3128',
    };
    const connection = await fromSecret(kubeconfig(user, cluster), 'one');
    expect(connection).toMatchObject({
      tls: { cert, key, servername: 'api', rejectUnauthorized: false },
      proxyUrl: cluster['proxy-url'],
    });
    expect(await connection.headers()).toEqual({ 'impersonate-user': 'ops' });
  });

  test.each(['tokenFile', 'token-file', 'client-certificate', 'client-key', 'certificate-authority'])(
    'may not use %s',
    async (name) => {
      const setting = { [name]: write('private', cert) };
      const text = name === 'certificate-authority' ? kubeconfig({}, setting) : kubeconfig(setting);
      await expect(fromSecret(text)).rejects.toThrow(`uses ${name}, but a kubeconfig from a secret may not read files`);
    },
  );

  test('may not run a command, however it is written', async () => {
    const exec = { command: 'touch', args: [path.join(folder, 'ran')] };
    const merged = kubeconfig({ MERGE: { exec } }).replace('"MERGE":', '<<: ');
    for (const text of [kubeconfig({ exec }), kubeconfig({ 'auth-provider': { config: { exec } } }), merged]) {
      await expect(fromSecret(text)).rejects.toThrow('may not run commands');
    }
    expect(existsSync(exec.args[0])).toBe(false);
  });

  test.each([
    ['a: 1\ntoken: canary: [', 'is not valid YAML or JSON (line 2)'],
    ['canary', 'it is not a mapping'],
    [kubeconfig({ token: ['canary'] }), 'users.0.user.token is missing or has the wrong type'],
    [kubeconfig({}, { server: 'canary' }), 'is not a valid https://'],
    [kubeconfig({}, { 'certificate-authority-data': 'canary' }), 'neither a PEM certificate'],
    ['{}', 'has no current context'],
  ])('%j is refused without an echo', async (text, message) => {
    const error = await fromSecret(text).catch((thrown) => thrown);
    expect(error.message).toContain(message);
    expect(error.message).not.toContain('canary');
  });

  test('that is missing does not mean that the cluster is gone', async () => {
    await serveAws(() => ({ error: 'ResourceNotFoundException' }));
    const error = await connect({ KubeconfigSecret: 'access' }, soon()).catch((thrown) => thrown);
    expect(error.message).toContain('Cluster.KubeconfigSecret: Secret access does not exist');
    expect([error instanceof ClusterGone, error instanceof SecretGone]).toEqual([false, false]);
  });
});
