import { join } from 'node:path';
import { mintToken } from '../../core/clusters/eks-token';
import { withMark } from '../../core/objects/marks';
import type { Properties } from '../local/cloudformation/event';
import { helmArguments, toolEnvironment } from './command-line';
import type { Contender } from './contender';
import { provider, type Revision } from './provider';
import { revised } from './workloads';

/** All that the function would have to find out is worked out here, before the clock starts. */
async function propertiesOf({ target, workload, namespace, revision }: Revision): Promise<Properties> {
  const { cloud, clusterName, roleArn, url } = target;
  const { chart } = workload;
  if (chart) {
    const env = toolEnvironment(target, workload, namespace);
    return { Helm: JSON.stringify({ args: helmArguments(chart, namespace), env }) };
  }
  if (workload.objects.length === 0) return {};
  const credentials = cloud.iam.startSession(roleArn, 'bare');
  const { value: token } = await mintToken({ clusterName, region: cloud.account.region, credentials });
  const stackId = cloud.cloudFormation.stackId(namespace);
  const applies = [];
  for (const object of revised(workload, namespace, revision)) {
    applies.push({ path: await cloud.kube.pathOf(object), body: JSON.stringify(withMark(object, stackId)) });
  }
  return { Applies: JSON.stringify({ server: url, ca: cloud.controlPlane.tls.ca, token, applies }) };
}

/** The floor of any function in Node: its start, the applies or one run of Helm, and the reply. */
export const bare: Contender = provider('bare function', join(__dirname, 'bare-function.cjs'), propertiesOf);
