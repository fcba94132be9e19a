import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { findingsIn } from '../../../cli/commands/validate';
import { PROJECT_ROOT } from '../../../scripts/tools/tools';
import { blocksOf, DOCS, fileNameOf, PAGES, readPage } from '../../support/manual';

// The command looks for the function's code beside its own bundle, and here it runs from source.
jest.mock('../../../core/packaging/inline-code', () => {
  const actual = jest.requireActual('../../../core/packaging/inline-code');
  return { ...actual, bundlesIn: () => actual.bundlesIn(`${__dirname}/../../../dist`) };
});

const indent = (text, by) => text.replace(/^/gm, ' '.repeat(by));

const folder = mkdtempSync(join(tmpdir(), 'examples-'));
// The folder that examples give as a local source.
mkdirSync(join(folder, 'manifests'));
writeFileSync(join(folder, 'manifests/app.yaml'), '{apiVersion: v1, kind: ConfigMap, metadata: {name: app}}');
afterAll(() => rmSync(folder, { recursive: true }));

/** An example may be a template, some resources, some properties of one, or a manifest. This supplies what it leaves out. */
function asTemplate(example: string) {
  if (/^Resources:/m.test(example)) return example;
  if (/^kind:/m.test(example)) return asTemplate(`Objects:\n- name: manifest\n  content: |\n${indent(example, 4)}`);
  let resources = example;
  if (!/^ {2}Type:/m.test(example)) {
    const service = '{name: service, content: {apiVersion: v1, kind: Service, metadata: {name: web}}}';
    const objects = /^Objects:/m.test(example) ? '' : `Objects: [${service}]\n`;
    resources = `Example:\n  Type: Custom::Kubernetes\n  Properties:\n${indent(`ServiceToken: !GetAtt Provider.Arn\n${objects}${example}`, 4)}`;
  }
  const missing = (pattern) =>
    [...new Set([...resources.matchAll(pattern)].map(([, name]) => name))].filter(
      (name) => !resources.match(`(^|\n)${name}:`),
    );
  const others = missing(/!GetAtt (\w+)/g).map((name) => `\n${name}: {Type: AWS::Lambda::Function}`);
  const parameters = missing(/(?:!Ref |\$\{)(\w+)\b(?!:)/g).map((name) => `${name}: {Type: String}`);
  return `Parameters: {${parameters}}\nResources:\n${indent(resources + others.join(''), 2)}`;
}

const examples = PAGES.flatMap((page) => blocksOf(page, 'yaml').map(({ code }, n) => [page, n + 1, code] as const));

test.each(examples)('%s: YAML example %d passes validate', async (_page, _n, example) => {
  if (fileNameOf(example)) writeFileSync(join(folder, fileNameOf(example)), example);
  const file = join(folder, 'example.yaml');
  writeFileSync(file, asTemplate(example));
  const findings = await findingsIn(file, {});
  expect(findings.filter(({ severity }) => severity !== 'note')).toEqual([]);
});

// TypeScript is compiled against the installed package, in test/unit/cdk/package.test.ts.
test('no block escapes its check under another name for its language', () => {
  const known = ['yaml', 'ts', 'sh', 'text', 'mermaid', 'cue', 'python', 'java', 'xml', 'go'];
  expect(PAGES.flatMap((page) => blocksOf(page)).filter(({ language }) => !known.includes(language))).toEqual([]);
});

// A comment in a block looks like a heading.
const proseOf = (page) => readPage(page).replace(/^( *)```.*?^\1```/gms, '');

const anchorsOf = (page) =>
  [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

test.each(PAGES)('%s links only to what exists', (page) => {
  const links = [...readPage(page).matchAll(/\]\((?!https:)([^)#]*)#?([^)]*)\)/g)];
  const broken = links.filter(([, path, anchor]) => {
    const target = path ? join(dirname(page), path) : page;
    return !existsSync(join(PROJECT_ROOT, target)) || (anchor && !anchorsOf(target).includes(anchor));
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});

test('the README lists every page', () => {
  expect(DOCS.filter((page) => !readPage('README.md').includes(`](${page})`))).toEqual([]);
});

test('every npm script that a page names exists', () => {
  const named = PAGES.flatMap((page) => [...readPage(page).matchAll(/npm run ([\w:-]+)/g)].map(([, name]) => name));
  expect(Object.keys(JSON.parse(readPage('package.json')).scripts)).toEqual(
    expect.arrayContaining([...new Set(named)]),
  );
});
