import { imageMirror } from '../../../../core/contract/image-mirror';
import { parse } from '../../../../core/contract/schema';
import { withObjectsEdited } from '../../../../core/helm/record/manifest';
import { imagesOf, mirrored, withMirror } from '../../../../core/objects/images';
import { parseYamlDocuments } from '../../../../core/yaml/documents';

const mirror = {
  'docker.io': 'mirror.example/hub',
  'ghcr.io': 'mirror.example/ghcr',
  'ghcr.io/acme': 'acme.example:5000',
  'quay.io': 'quay.io/copies',
  'registry.example': 'mirror.example/own',
};
const DIGEST = `@sha256:${'a'.repeat(64)}`;

test.each([
  ['nginx:1.27', 'mirror.example/hub/library/nginx:1.27'],
  ['nginx', 'mirror.example/hub/library/nginx'],
  [`nginx${DIGEST}`, `mirror.example/hub/library/nginx${DIGEST}`],
  [`bitnami/redis:7.4${DIGEST}`, `mirror.example/hub/bitnami/redis:7.4${DIGEST}`],
  ['docker.io/nginx:1', 'mirror.example/hub/library/nginx:1'],
  ['index.docker.io/library/nginx', 'mirror.example/hub/library/nginx'],
  ['registry-1.docker.io/a/b', 'mirror.example/hub/a/b'],
  ['ghcr.io/acme/api:2', 'acme.example:5000/api:2'],
  ['GHCR.io/acme-labs/api', 'mirror.example/ghcr/acme-labs/api'],
  ['quay.io/a/b', 'quay.io/copies/a/b'],
])('%s becomes %s, once', (image, copy) => {
  expect([mirrored(image, mirror), mirrored(copy, mirror)]).toEqual([copy, copy]);
});

test.each(['localhost/a', 'registry.example:5000/a', 'docker.io.example/a', 'gcr.io/docker.io/a'])(
  '%s stays',
  (image) => {
    expect(mirrored(image, mirror)).toBe(image);
  },
);

const pod = (image) => ({
  initContainers: [{ image }],
  containers: [{ image, env: [{ name: 'image', value: 'nginx' }] }, { name: 'patched' }],
  volumes: [{ image: { reference: image } }, { rbd: { image: 'disk' } }],
});
const template = (spec) => ({ template: { spec } });

test.each([
  ['v1', 'Pod', (spec) => ({ spec })],
  ['v1', 'PodTemplate', template],
  ['v1', 'ReplicationController', (spec) => ({ spec: template(spec) })],
  ...['Deployment', 'StatefulSet', 'DaemonSet', 'ReplicaSet'].map((kind) => [
    'apps/v1',
    kind,
    (spec) => ({ spec: template(spec) }),
  ]),
  ['batch/v1', 'Job', (spec) => ({ spec: template(spec) })],
  ['batch/v1', 'CronJob', (spec) => ({ spec: { jobTemplate: { spec: template(spec) } } })],
])('in %s %s, the images change and nothing else', (apiVersion, kind, body) => {
  const object = (image) => ({ apiVersion, kind, metadata: { name: 'a' }, ...body(pod(image)) });
  const original = object('a/b');
  expect(withMirror(original, mirror)).toEqual(object('mirror.example/hub/a/b'));
  expect(imagesOf(original)).toEqual(['a/b', 'a/b', 'a/b']);
});

test('a custom kind stays, even under the name of a built-in one', () => {
  const object = {
    apiVersion: 'example.com/v1',
    kind: 'Deployment',
    metadata: { name: 'a' },
    spec: template(pod('a')),
  };
  expect(withMirror(object, mirror)).toBe(object);
});

test("in Helm's output, only the documents with such an image are written anew", () => {
  const kept = '# as it was\napiVersion: v1\nkind: ConfigMap\ndata:\n  image: nginx\n';
  const list = (image) => ({
    apiVersion: 'v1',
    kind: 'List',
    items: ['a', 'b'].map((name) => ({ apiVersion: 'v1', kind: 'Pod', metadata: { name }, spec: pod(image) })),
  });
  const rewritten = withObjectsEdited(`${kept}---\n${JSON.stringify(list('a/b'))}\n---\n${kept}`, (one) =>
    withMirror(one, mirror),
  );
  expect(rewritten.startsWith(kept) && rewritten.endsWith(kept)).toBe(true);
  expect(parseYamlDocuments(rewritten)[1]).toEqual(list('mirror.example/hub/a/b'));
});

test.each([
  { 'docker.io': 'https://mirror.example' },
  { 'docker.io': 'hub' },
  { 'docker.io': '' },
  { '*': 'm.example' },
])('ImageMirror refuses %j', (given) => expect(() => parse(imageMirror, given)).toThrow("must be a registry's host"));
