import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from '../../core/clusters/connect';
import { Failure } from '../../core/contract/failure';
import { KubeClient } from '../../core/kube/client';
import { field, type KubeObject } from '../../core/objects/object';
import { Deadline } from '../../core/net/deadline';
import { PROJECT_ROOT } from '../tools/tools';
import { AwsStack } from './aws-stack';
import type { Run } from './run';

const READ_MS = 90_000;
const READY_MS = 10 * 60_000;

/** The template's objects, read with the caller's own access to the cluster. */
async function nginxIn(cluster: string): Promise<{ deployment?: KubeObject; service?: KubeObject }> {
  const deadline = Deadline.after(READ_MS);
  const client = await KubeClient.open(await connect(cluster, deadline), deadline);
  const read = async (path: string): Promise<KubeObject | undefined> =>
    (await client.json<{ items: KubeObject[] }>({ path, query: { fieldSelector: 'metadata.name=nginx' } })).items[0];
  try {
    return {
      deployment: await read('/apis/apps/v1/namespaces/default/deployments'),
      service: await read('/api/v1/namespaces/default/services'),
    };
  } finally {
    client.close();
  }
}

async function checkRunning(cluster: string, interrupted: AbortSignal): Promise<void> {
  const deadline = Deadline.after(READY_MS);
  do {
    interrupted.throwIfAborted();
    const { deployment, service } = await nginxIn(cluster);
    assert.ok(deployment && service, 'The stack is complete, but the Deployment or the Service is missing.');
    assert.equal(field<{ targetPort: unknown }[]>(service, 'spec', 'ports')?.[0]?.targetPort, 80);
    if (field(deployment, 'status', 'readyReplicas') === 2) return console.log('Both nginx pods are ready.');
  } while (await deadline.sleep(5000));
  throw new Failure('The nginx pods did not become ready', { remedy: 'Check that the cluster has nodes.' });
}

/** Deploys nginx.yaml to a cluster, checks it, and deletes it. */
export async function smokeNginx(cluster: string, bucket: string, { name, interrupted, fail }: Run): Promise<void> {
  const template = readFileSync(join(PROJECT_ROOT, 'dist/templates/nginx.yaml'), 'utf8');
  const isPresent = async (): Promise<boolean> => Object.values(await nginxIn(cluster)).some(Boolean);
  if (await isPresent()) throw new Failure(`${cluster} has a Deployment or Service default/nginx. Nothing was done.`);

  const stack = new AwsStack(name, bucket);
  console.log(`Creating ${name}`);
  await stack
    .create(template, { ClusterName: cluster })
    .then(() => checkRunning(cluster, interrupted))
    .catch(fail);
  await stack.delete();
  if (await isPresent()) throw new Failure('The stack is deleted, but default/nginx is still in the cluster.');
  if (!process.exitCode) console.log('Passed. The log group and the namespace cfn-kubernetes remain.');
}
