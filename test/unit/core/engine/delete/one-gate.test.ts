import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { deleteObject } from '../../../../../core/engine/delete/remove';
import { PROJECT_ROOT } from '../../../../../scripts/tools/tools';
import { item, object } from '../../../../support/facts';

const sources = ['core', 'lambda', 'cli']
  .flatMap((folder) => readdirSync(join(PROJECT_ROOT, folder), { recursive: true }).map((name) => join(folder, name)))
  // These delete clusters and stacks, and cannot reach an API server's objects.
  .filter((name) => name.endsWith('.ts') && !/^core\/(clusters|cloudformation)\//.test(name))
  .map((name) => ({ name, text: readFileSync(join(PROJECT_ROOT, name), 'utf8') }));

// The provider's own records are no user's objects.
const OWN_RECORDS = /^core\/engine\/claims\/|^cli\/deployed\/record\.ts$|^core\/helm\/record\/storage\.ts$/;

test.each([
  ['sends a DELETE', /(?<!([=!]==|\|) )['"`]DELETE['"`]/, ['core/kube/objects.ts']],
  ['calls the verb that does', /objects\.remove\b|super\.remove\b/, ['core/engine/object-driver.ts']],
  ["calls a driver's delete", /(driver(Of)?\b.*)\.delete\(/i, ['core/engine/delete/remove.ts']],
  ['issues the verdict that this needs', /action: 'delete'[,\s]/, ['core/engine/rules/deletion.ts']],
])('one file %s', (_, pattern, files) => {
  const found = sources.filter(({ name, text }) => !OWN_RECORDS.test(name) && pattern.test(text));
  expect(found.map(({ name }) => name)).toEqual(files);
});

test.each(['keep', 'hand over', 'delete on commit'])('the verdict %s deletes nothing', async (action) => {
  await expect(deleteObject({}, { item: item(), live: object(), verdict: { action, why: 'no' } })).rejects.toThrow(
    'must not be deleted',
  );
});
