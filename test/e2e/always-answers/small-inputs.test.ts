import { gzipSync } from 'node:zlib';
import { configMap, entry, scene } from '../../support/entries';
import { longTest } from '../../support/tier';
import { useWorld } from '../../support/world';

const world = useWorld({ function: { env: { NODE_OPTIONS: '--max-old-space-size=512' } } });

const times = (count, make) => Array.from({ length: count }, (_, n) => make(n));
const text = (name, more) => `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c${name}}\n${more}\n`;
function multiplied(name, seed) {
  const levels = times(5, (n) => `x${n + 1}: &x${n + 1} [${Array(10).fill(`*x${n}`)}]`);
  return { name: `e${name}`, content: text(name, [`x0: &x0 ${seed}`, ...levels].join('\n')) };
}
const stars = (...counts) => `{${counts.map((count) => `[${Array(count).fill('*')}]`).join('')}}`;
const reading = (JsonPath) => [
  [entry(configMap('a', { a: 'a'.repeat(50) }))],
  { Outputs: { Out: { Object: 'a', JsonPath } } },
];
const LARGE = 'p'.repeat(40_000);

test.each([
  ['aliases in many entries', () => [times(100, (n) => multiplied(n, '[{}, {}, {}, {}, {}, {}]'))], 'limit of 64 MiB'],
  [
    'a parameter in aliases',
    () => [[multiplied(0, '"a{{parameter:P}}"')], { Parameters: { P: LARGE } }],
    'limit of 64 MiB',
  ],
  [
    'a secret in aliases',
    () => [
      [multiplied(0, '"{{secret:P}}"')],
      { Secrets: { P: { SecretId: world.cloud.secrets.put('large', LARGE) } } },
    ],
    'limit of 64 MiB',
  ],
  ['a long path', () => reading(stars(200, 200, 2000)), /Output Out: .* limit of 1000 characters/],
  ['a path that multiplies its matches', () => reading(stars(160, 160, 160)), /Output Out: .* matches too much/],
  ['a regular expression', () => reading('{.data[?(match(@, "(a+)+b"))]}'), /Output Out: .* have no functions/],
])('%s is refused within a small heap', async (_, properties, reason) => {
  const { create } = await scene(world);
  const outcome = await create(...properties());
  expect(outcome).toFailWith(reason);
});

longTest('a manifest of 30 MB is applied within that heap', async () => {
  const { create, resource, live } = await scene(world);
  const value = 'a line of some configuration, as people write them\n'.repeat(15_000);
  const manifest = times(39, (n) => text(n, `data:\n  a: |\n${value.replace(/^(?=.)/gm, '    ')}`)).join('---\n');
  expect(manifest.length).toBeGreaterThan(30e6);
  const source = `data:application/gzip;base64,${gzipSync(manifest).toString('base64')}`;
  expect(await create([{ name: 'large', source }], { ServiceTimeout: 300 })).toSucceed();
  expect((await live(configMap('c38'))).data.a === value).toBe(true);
  expect(await resource.delete()).toSucceed();
});
