import { createServer } from 'node:https';
import { field } from '../../../core/objects/object';
import type { KubeAdmin } from '../control-plane/admin';
import type { Certificates } from '../network/certificates';
import { type Answer, answering, listen, type Listener } from '../network/loopback';
import { setting } from './behaviour';

/** The kubelet's port, to which the API server passes requests for logs. A log is the pod's `stand-in/log`. */
export function startLogServer(kube: KubeAdmin, { cert, key }: Certificates): Promise<Listener> {
  return listen(
    createServer(
      { cert, key },
      answering(({ url = '' }) => logAt(kube, new URL(url, 'https://node'))),
    ),
  );
}

async function logAt(kube: KubeAdmin, { pathname, searchParams }: URL): Promise<Answer> {
  const [, root, namespace, name = '', container] = pathname.split('/');
  const pod = root === 'containerLogs' ? await kube.get('v1', 'Pod', namespace, name) : undefined;
  if (!pod) return { status: 404, body: `pod "${name}" does not exist` };
  const fault = setting(pod, 'log-fault');
  if (fault === 'silent') return new Promise(() => undefined);
  if (fault) return { status: Number(fault), body: 'the stand-in was asked to refuse' };

  const statuses = ['initContainerStatuses', 'containerStatuses'].flatMap(
    (list) => field<object[]>(pod, 'status', list) ?? [],
  );
  const status = statuses.find((one) => field(one, 'name') === container);
  const subject = `container "${container}" in pod "${name}"`;
  const hasRestarted = field(status, 'lastState', 'terminated');
  if (searchParams.get('previous') === 'true' && !hasRestarted) {
    return { status: 400, body: `previous terminated ${subject} not found` };
  }
  if (field(status, 'state', 'waiting') && !hasRestarted)
    return { status: 400, body: `${subject} is waiting to start` };
  const lines = setting(pod, 'log')?.match(/[^\n]*\n|[^\n]+/g) ?? [];
  const tail = Buffer.from(lines.slice(-Number(searchParams.get('tailLines'))).join(''));
  return { status: 200, body: tail.subarray(0, Number(searchParams.get('limitBytes') ?? Infinity)) };
}
