import { gunzipSync } from 'node:zlib';
import type { World } from './world';

/** Everything that the provider showed or stored outside the objects themselves. */
export async function tracesIn(world: World, stateNamespace: string, outcomes) {
  const claims = await world.kube.list('v1', 'Secret', stateNamespace);
  const bodies = claims.flatMap(({ data }) => Object.values<string>(data));
  return [
    ...outcomes.flatMap(({ logs, replies }) => [logs, ...replies]),
    ...bodies.map((body) => gunzipSync(Buffer.from(body, 'base64')).toString()),
    JSON.stringify(claims.map(({ metadata }) => metadata)),
  ].join('\n');
}

/** The runs of seven characters of a secret that a text has, in any case, plain or in base64. It shares no code with the product. */
export function runsOf(secret: string, text: string): string[] {
  const decoded = (text.match(/[\w+/-]{9,}/g) ?? []).flatMap((word) =>
    [0, 1, 2, 3].map((skip) => Buffer.from(word.slice(skip), 'base64').toString()),
  );
  const searched = [text, ...decoded].join('\n').toLowerCase();
  const characters = [...secret.toLowerCase()];
  const runs = characters.slice(6).map((_, start) => characters.slice(start, start + 7).join(''));
  return runs.filter((run) => searched.includes(run));
}
