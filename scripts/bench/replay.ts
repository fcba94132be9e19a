import { urlOf } from '../../core/aws/client';
import { signer } from '../../core/aws/signer';
import { DEFAULT_STATE_NAMESPACE } from '../../core/engine/session/session';
import { HELM_TUNING } from '../../core/helm/program/helm';
import type { ProxiedRequest } from '../local/network/fault-proxy';
import { accessTo, type HelmRun, type ReadyRequest, type Script, scripted } from './bare';
import { helmArguments, toolEnvironment } from './command-line';
import { type Contender, CREATE, type Target } from './contender';
import { BUNDLE, ours, type Revision } from './provider';
import { race } from './race';
import type { Setting } from './table';
import type { Workload } from './workloads';

export const REPLAYS = ['loaded', 'replay'] as const;
/** Only for plain objects, as a chart's are sent by Helm. */
export const BOOKS = 'books';

const isHelms = ({ headers }: ProxiedRequest): boolean => headers['user-agent'] !== 'cfn-kubernetes';
const isDiscovery = ({ path }: ProxiedRequest): boolean => /^\/(api|apis\/[^/]+)\/[^/]+$/.test(path);
const isRecord = ({ path }: ProxiedRequest): boolean => path.includes(`/namespaces/${DEFAULT_STATE_NAMESPACE}/`);

/**
 * The floor that the guarantees set: the bare function, sending the requests of one recorded Create of ours. What a
 * faster engine might spare is left out: discovery, the order among the objects, and giving up the lock. Each
 * contender does more than the next.
 */
export async function replaysOf(workload: Workload, proxied: Setting['proxied']): Promise<Contender[]> {
  await race({ target: proxied, workload, contenders: [ours], steps: [CREATE], rounds: 1 });
  const recorded = proxied.proxy.requests.filter((request) => !isDiscovery(request));
  const firstOfHelm = recorded.find(isHelms);
  const kept = recorded.filter(
    (one) => one === firstOfHelm || !(isHelms(one) || (isRecord(one) && one.method === 'PUT')),
  );

  async function scriptFor(asked: Revision, more: Pick<Script, 'load' | 'keepsBooks'> = {}): Promise<Script> {
    const renamed = (text: string): string =>
      text.replace(/bench-\d+/g, asked.namespace).replace(/turn-\w+/g, `turn-${asked.namespace}`);
    const ready = (request: ProxiedRequest): ReadyRequest => {
      const { method, path, headers, body } = request;
      const isUnready = more.keepsBooks && method === 'PATCH';
      return {
        method,
        path: renamed(path),
        headers: { 'content-type': headers['content-type'] ?? '', accept: headers.accept },
        ...(isUnready
          ? { [isRecord(request) ? 'claim' : 'object']: JSON.parse(renamed(body)) as object }
          : { body: renamed(body) }),
      };
    };
    const steps = inTrips(kept).map((trip) => (trip[0] === firstOfHelm ? helmRun(asked) : trip.map(ready)));
    return { ...more, describe: await describeCluster(asked.target), cluster: await accessTo(asked.target), steps };
  }
  const [loading, plain] = REPLAYS;
  return [
    ...(workload.chart ? [] : [scripted(BOOKS, (asked) => scriptFor(asked, { load: BUNDLE, keepsBooks: true }))]),
    scripted(loading, (asked) => scriptFor(asked, { load: BUNDLE })),
    scripted(plain, scriptFor),
  ];
}

/** Without the schemas, and tuned as our Helm is. */
function helmRun({ target, workload, namespace }: Revision): HelmRun {
  return {
    args: [...helmArguments(workload.chart!, namespace), '--disable-openapi-validation'],
    env: { ...toolEnvironment(target, workload, namespace), ...HELM_TUNING },
  };
}

/** Reads of objects go together, and so do their writes. Each request for the lock or a claim waits its turn. */
function inTrips(requests: readonly ProxiedRequest[]): ProxiedRequest[][] {
  const trips: ProxiedRequest[][] = [];
  for (const request of requests) {
    const last = trips.at(-1)?.[0];
    const joins = last?.method === request.method && ![last, request].some((one) => isRecord(one) || isHelms(one));
    if (joins) trips.at(-1)!.push(request);
    else trips.push([request]);
  }
  return trips;
}

async function describeCluster({ cloud, clusterName, roleArn }: Target): Promise<Script['describe']> {
  const { protocol, host, hostname, port } = new URL(cloud.aws.url);
  const request = await signer('eks', cloud.account.region, cloud.iam.startSession(roleArn, 'replay')).sign({
    method: 'GET',
    protocol,
    hostname,
    port: Number(port),
    path: `/clusters/${clusterName}`,
    headers: { host },
  });
  return { url: urlOf(request), headers: request.headers };
}
