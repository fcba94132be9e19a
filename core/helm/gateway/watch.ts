import http, { type OutgoingHttpHeaders } from 'node:http';
import type { Http2ServerResponse } from 'node:http2';
import https from 'node:https';
import { createInterface } from 'node:readline';
import type { KubeClient } from '../../kube/client';
import type { Kind } from '../../objects/identity';
import type { KubeObject } from '../../objects/object';

const SILENCE_MS = 2000;
/** Tells a client that asked for the existing objects as events that it has them all. */
const INITIAL_EVENTS_END = { 'k8s.io/initial-events-end': 'true' };

interface Listing extends Kind {
  readonly metadata: { readonly resourceVersion: string };
  readonly items: readonly KubeObject[];
}

/**
 * Passes on a watch of Helm's. Helm believes nothing else, and a proxy may accept a watch and deliver nothing. So while
 * the watch is silent, the objects are listed, and what has changed is sent as events. Helm resumes a watch that breaks.
 */
export function relayWatch(
  client: KubeClient,
  target: string,
  headers: OutgoingHttpHeaders,
  response: Http2ServerResponse,
): void {
  const url = client.urlOf(target);
  const versionsSent = new Set<string>();
  const send = (line: string): void => {
    if (!response.headersSent) response.writeHead(200, { 'content-type': 'application/json' });
    response.write(`${line}\n`);
  };
  const silence = setTimeout(() => {
    eventsByListing(client, target, versionsSent)
      .then((events) => events.forEach((event) => send(JSON.stringify(event))))
      .then(() => silence.refresh())
      .catch(() => response.destroy());
  }, SILENCE_MS);

  const upstream = (url.startsWith('https:') ? https : http).get(url, { agent: client.agent, headers }, (events) => {
    if (!response.headersSent) response.writeHead(events.statusCode as number, { 'content-type': 'application/json' });
    createInterface({ input: events })
      .on('line', (line) => {
        silence.refresh();
        send(line);
      })
      .on('error', () => response.destroy())
      .on('close', () => response.end());
  });
  upstream.on('error', () => response.destroy());
  response.on('close', () => {
    clearTimeout(silence);
    upstream.destroy();
  });
}

async function eventsByListing(client: KubeClient, target: string, versionsSent: Set<string>): Promise<object[]> {
  const [path = '', query] = target.split('?');
  const asked = new URLSearchParams(query);
  const selectors = [...asked].filter(([name]) => name.endsWith('Selector'));
  const { apiVersion, kind, metadata, items } = await client.json<Listing>({
    path,
    query: Object.fromEntries(selectors),
  });
  const type = { apiVersion, kind: kind.replace(/List$/, '') };
  const versionOfItem = ({ metadata: { uid, resourceVersion } }: KubeObject): string => `${uid} ${resourceVersion}`;
  const changed = items.filter((item) => !versionsSent.has(versionOfItem(item)));
  changed.forEach((item) => versionsSent.add(versionOfItem(item)));
  const bookmark = { resourceVersion: metadata.resourceVersion, annotations: INITIAL_EVENTS_END };
  return [
    ...changed.map((item) => ({ type: 'MODIFIED', object: { ...item, ...type } })),
    { type: 'BOOKMARK', object: { ...type, metadata: bookmark } },
  ];
}
