import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { Outline } from '../../../cli/offline/outline';
import { Input } from '../../../cli/template/input';
import { engineResources } from '../../../cli/template/selection';
import { PROJECT_ROOT } from '../../../scripts/tools/tools';

const docs = readdirSync(join(PROJECT_ROOT, 'docs')).map((name) => `docs/${name}`);
const pages = ['README.md', ...docs];
const read = (page) => readFileSync(join(PROJECT_ROOT, page), 'utf8');
const indent = (text, by) => text.replace(/^/gm, ' '.repeat(by));

const folder = mkdtempSync(join(tmpdir(), 'examples-'));
// The folder that examples give as a local source.
mkdirSync(join(folder, 'manifests'));
writeFileSync(join(folder, 'manifests/app.yaml'), '{apiVersion: v1, kind: ConfigMap, metadata: {name: app}}');
afterAll(() => rmSync(folder, { recursive: true }));

/** An example may be a template, some resources, or some properties of one. This supplies what it leaves out. */
function asTemplate(example: string) {
  if (/^Resources:/m.test(example)) return example;
  let resources = example;
  if (!/^ {2}Type:/m.test(example)) {
    const service = '{name: service, content: {apiVersion: v1, kind: Service, metadata: {name: web}}}';
    const objects = /^Objects:/m.test(example) ? '' : `Objects: [${service}]\n`;
    resources = `Example:\n  Type: Custom::Kubernetes\n  Properties:\n${indent(objects + example, 4)}`;
  }
  const missing = (pattern) =>
    [...new Set([...example.matchAll(pattern)].map(([, name]) => name))].filter(
      (name) => !resources.match(`(^|\n)${name}:`),
    );
  const others = missing(/!GetAtt (\w+)/g).map((name) => `\n${name}: {Type: AWS::Lambda::Function}`);
  const parameters = missing(/(?:!Ref |\$\{)(\w+)\b(?!:)/g).map((name) => `${name}: {Type: String}`);
  return `Parameters: {${parameters}}\nResources:\n${indent(resources + others.join(''), 2)}`;
}

const examples = pages.flatMap((page) =>
  [...read(page).matchAll(/^```yaml\n(.*?)^```/gms)].map(([, example], n) => [page, n + 1, example] as const),
);

test.each(examples)('%s: YAML example %d is valid', async (_page, _n, example) => {
  const file = join(folder, 'example.yaml');
  writeFileSync(file, asTemplate(example));
  const evaluator = new Input(file, {}).evaluator();
  const outlines = await Promise.all(engineResources(evaluator).map((id) => Outline.of(evaluator, id)));
  expect(outlines.flatMap(({ mistakes }) => mistakes)).toEqual([]);
});

const anchorsOf = (page) =>
  [...read(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

test.each(pages)('%s links only to what exists', (page) => {
  const links = [...read(page).matchAll(/\]\((?!https:)([^)#]*)#?([^)]*)\)/g)];
  const broken = links.filter(([, path, anchor]) => {
    const target = path ? join(dirname(page), path) : page;
    return !existsSync(join(PROJECT_ROOT, target)) || (anchor && !anchorsOf(target).includes(anchor));
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});

test('the README lists every page', () => {
  expect(docs.filter((page) => !read('README.md').includes(`](${page})`))).toEqual([]);
});

test('every npm script that a page names exists', () => {
  const named = pages.flatMap((page) => [...read(page).matchAll(/npm run ([\w:-]+)/g)].map(([, name]) => name));
  expect(Object.keys(JSON.parse(read('package.json')).scripts)).toEqual(expect.arrayContaining([...new Set(named)]));
});
