import { join } from 'node:path';
import { mintToken } from '../../core/clusters/eks-token';
import { accept } from '../../core/kube/objects';
import { withMark } from '../../core/objects/marks';
import type { Contender, Target } from './contender';
import { provider, type Revision } from './provider';
import { revised } from './workloads';

export interface ReadyRequest {
  readonly method: string;
  readonly path: string;
  readonly headers: Readonly<Record<string, string | undefined>>;
  readonly body?: string;
  /** In place of a body, for a function that keeps the books. */
  readonly object?: object;
  readonly claim?: object;
}

export interface HelmRun {
  readonly args: readonly string[];
  readonly env: NodeJS.ProcessEnv;
}

/** What bare-function.cjs does. All of it is worked out before the clock starts. */
export interface Script {
  /** A bundle to load, none of whose functions is called. */
  readonly load?: string;
  /** Whether to do what bookkeeping.cjs does. */
  readonly keepsBooks?: boolean;
  readonly describe?: { readonly url: string; readonly headers: object };
  readonly cluster?: { readonly server: string; readonly ca: string; readonly token: string };
  /** One after another. The requests of one step go out together. */
  readonly steps: readonly (readonly ReadyRequest[] | HelmRun)[];
}

export function scripted(name: string, scriptFor: (revision: Revision) => Promise<Script>): Contender {
  return provider(name, join(__dirname, 'bare-function.cjs'), async (revision) => ({
    Script: JSON.stringify(await scriptFor(revision)),
  }));
}

export async function accessTo({ cloud, clusterName, roleArn, url }: Target): Promise<Script['cluster']> {
  const credentials = cloud.iam.startSession(roleArn, 'bare');
  const { value: token } = await mintToken({ clusterName, region: cloud.account.region, credentials });
  return { server: url, ca: cloud.controlPlane.tls.ca, token };
}

/** Node's start, the applies, and the reply. */
export const bare: Contender = scripted('bare', async ({ target, workload, namespace, revision }) => {
  if (workload.objects.length === 0) return { steps: [] };
  const stackId = target.cloud.cloudFormation.stackId(namespace);
  const applies: ReadyRequest[] = [];
  for (const object of revised(workload, namespace, revision)) {
    applies.push({
      method: 'PATCH',
      path: `${await target.cloud.kube.pathOf(object)}?fieldManager=bare&force=true&fieldValidation=Strict`,
      headers: { 'content-type': 'application/apply-patch+yaml', accept: accept('metadata') },
      body: JSON.stringify(withMark(object, stackId)),
    });
  }
  return { cluster: await accessTo(target), steps: [applies] };
});
