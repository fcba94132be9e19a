import fc from 'fast-check';
import { Failure } from '../../../../../core/contract/failure';
import { whyNotCreatedAgain } from '../../../../../core/engine/rules/one-way';
import { excludedFields } from '../../../../../core/fields/exclusive-fields';
import { withoutFilledFields } from '../../../../../core/fields/filled-fields';
import { normalize } from '../../../../../core/fields/normalize';
import { withoutServerFields } from '../../../../../core/fields/server-fields';
import { parseRendered } from '../../../../../core/helm/record/manifest';
import { withHelmMarks } from '../../../../../core/helm/record/members';
import { parseRecord } from '../../../../../core/helm/record/storage';
import { configurationOf } from '../../../../../core/objects/configuration';
import { holdsData } from '../../../../../core/objects/data';
import { isHeadOnly } from '../../../../../core/objects/head-only';
import { otherOccasionsOf } from '../../../../../core/objects/hooks';
import { providedBy } from '../../../../../core/objects/identity';
import { imagesOf } from '../../../../../core/objects/images';
import { hasKeepPolicy, isRetained, parentOf } from '../../../../../core/objects/marks';
import { accountOf } from '../../../../../core/objects/order';
import { readiness } from '../../../../../core/readiness';
import { addressOf } from '../../../../support/helm-comparison/inventory';
import { realObjects, withOneFieldBlank } from '../../../../support/shapes';
import { LONG } from '../../../../support/tier';

const head = 'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: c\n';

test.each([
  ['  annotations:\n  labels:\n  namespace:\n  finalizers:\n  ownerReferences:\n  uid:\n', {}],
  ['  annotations: []\n  labels: ""\n  namespace: ""\n', {}],
  ['  labels: {a: , b: x}\n', { labels: { a: '', b: 'x' } }],
  ['  ownerReferences: [null]\n', { ownerReferences: [] }],
])('metadata with %j', (more, expected) => {
  expect(parseRendered(head + more).map(({ metadata }) => metadata)).toStrictEqual([{ name: 'c', ...expected }]);
});

test.each(['', '# Source: empty.yaml\n', 'text', '- a list', '{'])('%j has no objects', (document) => {
  expect(parseRendered(document)).toEqual([]);
});

test('of a document that only Helm can read, the kind and metadata are given', () => {
  const [object] = parseRendered(`${head}  annotations:\ndata: {n: 9007199254740993}\n`);
  expect([isHeadOnly(object), object.metadata, object.data]).toEqual([true, { name: 'c' }, undefined]);
});

test('a record may lack or null whatever is empty', () => {
  const record = parseRecord('{"version":3,"config":null,"hooks":[null,{"name":"h","events":null}]}');
  expect(record).toMatchObject({ version: 3, config: {}, manifest: '', hooks: [{ name: 'h', events: [] }] });
});

test('no blank field of a real object surprises the code behind the border', () => {
  const readers = [
    ...[addressOf, holdsData, providedBy, hasKeepPolicy, isRetained, parentOf, otherOccasionsOf, imagesOf, readiness],
    ...[normalize, withoutFilledFields, withoutServerFields, whyNotCreatedAgain],
    (one) => configurationOf(one, 'shop'),
    (one) => accountOf(one, 'shop'),
    (one) => withHelmMarks([one], one),
    (one) => excludedFields(one, one),
  ];
  const check = ({ blanked }) => {
    const objects = parseRendered(JSON.stringify(blanked));
    expect(objects.map(({ metadata }) => metadata.name)).toEqual([blanked.metadata.name]);
    for (const read of readers) {
      try {
        read(objects[0]);
      } catch (error) {
        if (!(error instanceof Failure)) throw error;
      }
    }
  };
  const blanks = fc.noBias(fc.constantFrom(...realObjects())).chain(withOneFieldBlank);
  fc.assert(fc.property(blanks, check), { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: LONG ? 30_000 : 1500 });
});
