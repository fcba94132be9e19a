import type { ImageMirror } from '../contract/image-mirror';
import { isMapping, type Mapping } from '../contract/schema';
import type { KubeObject } from './object';
import { allContainers, mappingsAt, podSpecOf } from './pod-spec';

const DOCKER_HUB = /^(index\.|registry-1\.)?docker\.io(?=\/|$)/;

/** The images of an object's pods, as they are written. */
export function imagesOf(object: KubeObject): string[] {
  return placesIn(object).map(([holder, key]) => holder[key] as string);
}

/** The same object if it has no image that the mirror covers. With `only`, other images stay. */
export function withMirror(object: KubeObject, mirror: ImageMirror, only?: readonly string[]): KubeObject {
  const rewrite = (image: string): string => (only && !only.includes(image) ? image : mirrored(image, mirror));
  if (imagesOf(object).every((image) => rewrite(image) === image)) return object;
  // Through JSON, as a YAML alias makes two places share one mapping.
  const copy = JSON.parse(JSON.stringify(object)) as KubeObject;
  for (const [holder, key] of placesIn(copy)) holder[key] = rewrite(holder[key] as string);
  return copy;
}

/** The longest registry or path that matches decides. An image that is in a mirror already stays. */
export function mirrored(image: string, mirror: ImageMirror): string {
  const name = fullName(image);
  const [match] = Object.entries(mirror)
    .map(([from, to]) => ({ from: canonical(from), to }))
    .filter(({ from }) => isBelow(name, from))
    .sort((a, b) => b.from.length - a.from.length);
  const isCopy = Object.values(mirror).some((to) => isBelow(name, canonical(to)));
  return match && !isCopy ? match.to + name.slice(match.from.length) : image;
}

/** As a container runtime reads it: `nginx:1.27` is `docker.io/library/nginx:1.27`. */
export function fullName(image: string): string {
  const hasRegistry = /^(localhost|[^/]*[.:][^/]*)\//.test(image);
  return canonical(hasRegistry ? image : `docker.io/${image}`).replace(/^docker\.io\/(?=[^/]*$)/, '$&library/');
}

function canonical(name: string): string {
  return name.replace(/^[^/]*/, (host) => host.toLowerCase()).replace(DOCKER_HUB, 'docker.io');
}

/** After a path, a colon starts the tag. After a host it starts a port, which makes another registry. */
function isBelow(name: string, prefix: string): boolean {
  return name.startsWith(prefix) && (prefix.includes('/') ? /^([/:@]|$)/ : /^(\/|$)/).test(name.slice(prefix.length));
}

function placesIn(object: KubeObject): [holder: Mapping, key: string][] {
  const pod = podSpecOf(object);
  const volumes = mappingsAt(pod, 'volumes').map(({ image }) => image);
  const places = [
    ...allContainers(pod).map((container): [Mapping, string] => [container, 'image']),
    ...volumes.filter(isMapping).map((image): [Mapping, string] => [image, 'reference']),
  ];
  return places.filter(([holder, key]) => typeof holder[key] === 'string' && holder[key].trim() !== '');
}
