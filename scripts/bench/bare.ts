import { join } from 'node:path';
import { mintToken } from '../../core/clusters/eks-token';
import { accept } from '../../core/kube/objects';
import { withMark } from '../../core/objects/marks';
import type { Contender } from './contender';
import { provider, type Revision } from './provider';
import { revised } from './workloads';

interface ReadyRequest {
  readonly path: string;
  readonly headers: Readonly<Record<string, string | undefined>>;
  readonly body: string;
}

/** What bare-function.cjs sends. All of it is worked out before the clock starts. */
interface Script {
  readonly cluster: { readonly server: string; readonly ca: string; readonly token: string };
  readonly applies: readonly ReadyRequest[];
}

async function scriptFor({ target, workload, namespace, revision }: Revision): Promise<Script> {
  const { cloud, clusterName, roleArn, url } = target;
  const stackId = cloud.cloudFormation.stackId(namespace);
  const applies: ReadyRequest[] = [];
  for (const object of revised(workload, namespace, revision)) {
    applies.push({
      path: `${await cloud.kube.pathOf(object)}?fieldManager=bare&force=true&fieldValidation=Strict`,
      headers: { 'content-type': 'application/apply-patch+yaml', accept: accept('metadata') },
      body: JSON.stringify(withMark(object, stackId)),
    });
  }
  const credentials = cloud.iam.startSession(roleArn, 'bare');
  const { value: token } = await mintToken({ clusterName, region: cloud.account.region, credentials });
  return { cluster: { server: url, ca: cloud.controlPlane.tls.ca, token }, applies };
}

/** Node's start, the applies, and the reply. */
export const bare: Contender = provider('bare', join(__dirname, 'bare-function.cjs'), async (revision) => ({
  Script: JSON.stringify(await scriptFor(revision)),
}));
