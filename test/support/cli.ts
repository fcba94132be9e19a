import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { run } from '../../scripts/tools/run';
import { PROJECT_ROOT, toolPath } from '../../scripts/tools/tools';
import { packed } from './packed';
import type { World } from './world';

// A test here runs the command many times, beside the others of its file.
jest.setTimeout(600_000);

type Variables = Record<string, string | undefined>;

let installed: ReturnType<typeof packed> | undefined;

/** A user's folder, with the installed command and the administrator's kubeconfig. It has no AWS credentials. */
export async function project(world: World, variables: Variables = {}) {
  const { command } = await (installed ??= packed());
  return projectIn(world.cloud.folder, world.uniqueName('app'), command, {
    KUBECONFIG: world.cloud.controlPlane.kubeconfig,
    AWS_ENDPOINT_URL: world.cloud.aws.url,
    ...variables,
  });
}

/** Gives a function that makes a user's folder with the built command, and with neither a cluster nor AWS. */
export function useOfflineProjects() {
  const parent = mkdtempSync(join(tmpdir(), 'cfn-kubernetes-offline-'));
  afterAll(() => rmSync(parent, { recursive: true }));
  const variables = { KUBECONFIG: 'absent', AWS_ENDPOINT_URL: 'http://127.0.0.1:1' };
  return () => projectIn(parent, 'app-offline', join(PROJECT_ROOT, 'dist/cli/index.js'), variables);
}

function projectIn(parent: string, name: string, command: string, variables: Variables) {
  const cwd = mkdtempSync(join(parent, 'project-'));
  const env = {
    PATH: process.env.PATH,
    HOME: cwd,
    HELM_BINARY: toolPath('helm'),
    CUE_BINARY: toolPath('cue'),
    AWS_EC2_METADATA_DISABLED: 'true',
    ...variables,
  };
  const file = `${name}.yaml`;

  function write(path: string, content: string | Buffer) {
    mkdirSync(dirname(join(cwd, path)), { recursive: true });
    writeFileSync(join(cwd, path), content);
    return path;
  }

  const cli = (...args: string[]) => run(command, args, { cwd, env });

  return {
    /** Of the stack, and of a namespace that is free for it. */
    name,
    file,
    cwd,
    env,
    command,
    write,
    read: (path: string) => readFileSync(join(cwd, path), 'utf8'),
    /** Writes the project's template. `Type` defaults to Custom::Kubernetes. */
    template(Resources: object, sections: object = {}) {
      const typed = Object.entries(Resources).map(([id, resource]) => [
        id,
        { Type: 'Custom::Kubernetes', ...resource },
      ]);
      write(file, JSON.stringify({ ...sections, Resources: Object.fromEntries(typed) }, undefined, 1));
    },
    cli,
    /** Runs a command on the project's template with --json, and gives its result with the exit code. */
    async json(verb: string, ...args: string[]) {
      const { code, stdout, stderr } = await cli(verb, file, '--json', ...args);
      if (!stdout) throw new Error(`${verb} exited with ${code}: ${stderr}`);
      return { code, ...JSON.parse(stdout) };
    },
    /** Starts a command, for a test that acts while it runs. */
    start(...args: string[]) {
      const child = spawn(command, args, { cwd, env });
      let text = '';
      for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (text += chunk));
      return { child, output: () => text, exited: once(child, 'close').then(([code]) => code) };
    },
  };
}

/** Each row of a plan or a drift report as "update ConfigMap settings", in alphabetical order. */
export const summary = ({ changes }) =>
  changes
    .map(({ action, object, resource }) => `${action} ${object ? `${object.kind} ${object.name}` : resource}`)
    .sort();

export const entry = (apiVersion: string, kind: string, name: string, body: object = {}, options: object = {}) => ({
  name: `${kind}-${name}`,
  content: { apiVersion, kind, ...body, metadata: { name, ...(body as { metadata?: object }).metadata } },
  ...options,
});

export const configMap = (name: string, data: object = {}, options: object = {}) =>
  entry('v1', 'ConfigMap', name, { data }, options);

export const deployment = (name: string, image: string, options: object = {}, labels: object = { app: name }) => {
  const template = { metadata: { labels }, spec: { containers: [{ name: 'app', image }] } };
  return entry(
    'apps/v1',
    'Deployment',
    name,
    { spec: { replicas: 1, selector: { matchLabels: labels }, template } },
    options,
  );
};

export const widgetCrd = (group, properties) => {
  const schema = { openAPIV3Schema: { type: 'object', properties: { spec: { type: 'object', properties } } } };
  const versions = [{ name: 'v1', served: true, storage: true, schema }];
  const spec = { group, scope: 'Namespaced', names: { kind: 'Widget', plural: 'widgets' }, versions };
  return entry('apiextensions.k8s.io/v1', 'CustomResourceDefinition', `widgets.${group}`, { spec });
};

export const volumeClaim = entry('v1', 'PersistentVolumeClaim', 'data', {
  spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
});
