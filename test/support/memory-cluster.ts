import { randomUUID } from 'node:crypto';
import { desiredObjects } from '../../core/engine/apply/desired';
import { orderOf } from '../../core/engine/claims/request';
import { perform } from '../../core/engine/perform';
import { Session } from '../../core/engine/session/session';
import { drivers } from '../../core/helm/drivers';
import { apiError } from '../../core/kube/errors';
import { Deadline } from '../../core/net/deadline';
import type { KubeObject } from '../../core/objects/object';
import { merged } from '../../core/plan/local-apply';
import { Redactor } from '../../core/secrets/redact';
import { STACK } from './facts';

const KINDS = {
  '/api/v1': ['Namespace', 'ConfigMap', 'Secret', 'Event', 'Endpoints', 'PersistentVolumeClaim', 'Pod'],
  '/apis/apps/v1': ['StatefulSet'],
};
const pluralOf = (kind: string) => kind.toLowerCase().replace(/s?$/, 's');
const PATH = /^(\/api\/v1|\/apis\/apps\/v1)\/(?:namespaces\/([^/]+)\/)?([^/]+)(?:\/([^/]+))?$/;

type Refuser = (request: {
  method: string;
  name?: string;
  body;
  live;
  isDryRun: boolean;
}) => object | false | undefined;

/**
 * Just enough of an API server to test the engine's own steps in milliseconds. It keeps UIDs, versions and preconditions.
 * An apply replaces the whole object and nothing is validated, so what depends on the server belongs in `test/e2e`.
 */
export class MemoryCluster {
  /** Each write that was no dry run, as `PATCH configmaps/a`. The lock's are left out. */
  readonly writes: string[] = [];
  /** Gives the Status with which to refuse a write. */
  refuse: Refuser = () => undefined;
  private readonly objects = new Map<string, KubeObject>();
  private version = 1;

  get(kind: string, name: string, namespace = kind === 'Namespace' ? '' : 'shop') {
    return this.objects.get(`${pluralOf(kind)}/${namespace}/${name}`);
  }

  /** Stores an object as someone else would. */
  put(object) {
    const { name, namespace = '' } = object.metadata;
    const metadata = { uid: randomUUID(), ...object.metadata, resourceVersion: String(++this.version) };
    this.objects.set(`${pluralOf(object.kind)}/${namespace}/${name}`, { ...object, metadata });
    return { ...object, metadata };
  }

  session<T>(work: (session: Session) => Promise<T>, options = {}): Promise<T> {
    const connection = { name: 'memory', server: 'http://127.0.0.1:1', tls: {}, remedies: {} };
    const settings = { drivers, deadline: Deadline.after(20_000), graceMs: 1000, stateNamespace: 'state', log() {} };
    return Session.run(connection, { ...settings, redactor: new Redactor(), ...options }, (session) => {
      session.client.attempt = async (request) => {
        const answer = this.answer(JSON.parse(JSON.stringify(request)));
        if (answer.code) throw apiError({ message: 'refused', ...answer }, connection);
        return JSON.stringify(answer);
      };
      return work(session);
    });
  }

  private answer({ method = 'GET', path, query = {}, body, contentType = '' }) {
    if (path === '/apis') return { groups: [] };
    if (path.endsWith('/apiservices')) return { items: [] };
    if (KINDS[path]) {
      return {
        resources: KINDS[path].map((kind) => ({
          name: pluralOf(kind),
          kind,
          namespaced: kind !== 'Namespace',
          verbs: ['list', 'patch'],
        })),
      };
    }
    const [, root, namespace = '', plural, name = body?.metadata?.name] = PATH.exec(path) ?? [];
    if (!root) return { code: 404 };
    const key = `${plural}/${namespace}/${name}`;
    const live = this.objects.get(key);
    if (method === 'GET')
      return name ? (live ?? { code: 404 }) : this.list(`${plural}/${namespace}/`, query.labelSelector);

    const isApply = contentType.includes('apply');
    const { uid, resourceVersion } = body.preconditions ?? body.metadata ?? {};
    if (!live && method !== 'POST' && !isApply) return { code: 404 };
    if (uid && uid !== live?.metadata.uid) return { code: 409 };
    if (live && resourceVersion && resourceVersion !== live.metadata.resourceVersion) return { code: 409 };
    const refusal = this.refuse({ method, name, body, live, isDryRun: !!query.dryRun });
    if (refusal) return refusal;
    if (live && method === 'POST') return { code: 409, reason: 'AlreadyExists' };
    if (query.dryRun) return body;
    if (plural !== 'events') this.writes.push(`${method} ${plural}/${name.replace(/^claim-.*/, 'claim')}`);
    if (method === 'DELETE') return this.objects.delete(key) && { kind: 'Status' };

    const next = contentType.includes('merge') ? merged(live, body) : body;
    const managers = isApply && { managedFields: [{ manager: query.fieldManager, operation: 'Apply' }] };
    const metadata = {
      ...next.metadata,
      ...managers,
      namespace: namespace || undefined,
      uid: live?.metadata.uid ?? randomUUID(),
    };
    return this.put({ ...next, kind: KINDS[root].find((kind) => pluralOf(kind) === plural), metadata });
  }

  /** Of a selector, only the terms that name a label or its value count. The others merely narrow a list. */
  private list(prefix: string, selector = '') {
    const terms = selector.split(/,(?!\d)/).filter((term) => /^[^! ]+$/.test(term));
    const matches = ({ metadata: { labels = {} } }) =>
      terms
        .map((term) => term.split('='))
        .every(([label, value]) => label in labels && (value ?? labels[label]) === labels[label]);
    const items = [...this.objects].filter(([key]) => key.startsWith(prefix)).map(([, object]) => object);
    return { metadata: {}, items: items.filter(matches) };
  }
}

/** A stack on such a cluster, whose requests go to `perform`. */
export function memoryStack(cluster = new MemoryCluster(), stackId = STACK) {
  let clock = Date.now();
  const door = {
    describe: (_type, properties) => desiredObjects(properties),
    inCluster: (_named, work) => cluster.session(work),
  };
  const send = (verb, logicalId, properties, more = {}) => {
    const request = { stackId, logicalId, id: randomUUID(), order: orderOf(++clock, clock), startedAt: clock };
    return perform(door, { verb, request, type: 'Custom::Kubernetes', properties, ...more });
  };
  const claims = () => cluster.session(async ({ claims }) => claims.loadAll(await claims.list()));
  return { cluster, door, send, claims };
}

/** The properties for these entries, in the namespace `shop`. */
export const inShop = (...Objects) => ({ Namespace: 'shop', Objects });
