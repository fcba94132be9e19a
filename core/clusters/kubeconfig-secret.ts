import { readSecret, SecretGone } from '../aws/secrets';
import type { KubeconfigCluster } from '../contract/common';
import { Failure } from '../contract/failure';
import type { Connection } from '../kube/connection';
import type { Deadline } from '../net/deadline';
import { chooseContext, parseKubeconfig } from './kubeconfig';
import { connectToContext } from './kubeconfig-connection';

const COMMAND_KEYS = ['exec', 'auth-provider'];
const FILE_KEYS = ['tokenFile', 'token-file', 'client-certificate', 'client-key', 'certificate-authority'];

export async function connectBySecret(reference: KubeconfigCluster, deadline: Deadline): Promise<Connection> {
  const subject = `The kubeconfig in secret ${reference.KubeconfigSecret}`;
  const yaml = await readSecret({ SecretId: reference.KubeconfigSecret }, deadline).catch((error: unknown) => {
    // A Delete tolerates SecretGone, as it needs no secret's value. It does need the kubeconfig, so make this a plain
    // Failure.
    throw error instanceof SecretGone
      ? new Failure(`Cluster.KubeconfigSecret: ${error.problem}`, error.details)
      : error;
  });
  const context = chooseContext([parseKubeconfig(yaml, subject)], reference.Context, subject);

  // Refuse settings that read files or run programs: whoever can write the secret could use them to gain the function's
  // role. Only the chosen context reaches the client library, so only it is checked.
  const isSet = (key: string): boolean => Boolean(context.user[key] || context.cluster[key]);
  const command = COMMAND_KEYS.find(isSet);
  if (command) {
    throw new Failure(`${subject} uses ${command}, but a kubeconfig from a secret may not run commands`, {
      remedy: "Use a service account's token or a client certificate. For EKS, set Cluster to the cluster's name.",
    });
  }
  const file = FILE_KEYS.find(isSet);
  if (file) {
    throw new Failure(`${subject} uses ${file}, but a kubeconfig from a secret may not read files`, {
      remedy:
        'Put the content in it instead: token, client-certificate-data, client-key-data, certificate-authority-data.',
    });
  }
  return connectToContext(context, subject, deadline);
}
