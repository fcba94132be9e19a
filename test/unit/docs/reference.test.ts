import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { kubernetesProperties } from '../../../core/contract/kubernetes';
import { AWS_LIMITS, LIMITS } from '../../../core/contract/limits';
import { PROVIDER_ACTIONS, PROVIDER_VARIABLES } from '../../../core/contract/provider';
import { PROJECT_ROOT } from '../../../scripts/tools/tools';

/** One column of the table in a section. */
function column(page, heading, index) {
  const sections = readFileSync(join(PROJECT_ROOT, 'docs', page), 'utf8').split('\n## ');
  const rows = sections.find((section) => section.startsWith(`${heading}\n`))!.match(/^\|.*/gm)!;
  return rows.slice(2).map((row) => row.split('|')[index + 1].trim());
}

const codeIn = (cell) => [...cell.matchAll(/`(.*?)`/g)].map(([, code]) => code);
const names = (heading) => column('resource.md', heading, 0).flatMap(codeIn).sort();
const entriesOf = (schema) => schema.entries ?? schema.pipe?.map(entriesOf).find(Boolean);

test('permissions.md has a row for each feature, with exactly its actions', () => {
  const rows = column('permissions.md', 'IAM actions and VPC endpoints', 1).map(codeIn);
  expect(rows.filter((actions) => actions.length > 0).sort()).toEqual(Object.values(PROVIDER_ACTIONS).sort());
});

test('resource.md lists every property, entry key and variable', () => {
  const properties = entriesOf(kubernetesProperties);
  expect(names('Properties')).toEqual(Object.keys(properties).sort());
  expect(names('Entries')).toEqual(Object.keys(entriesOf(properties.Objects.item)).sort());
  expect(names('Variables of the function')).toEqual(expect.arrayContaining(Object.values(PROVIDER_VARIABLES)));
});

test('resource.md states the limits', () => {
  const stated = column('resource.md', 'Limits', 1).map(
    (cell) => parseInt(cell.replaceAll(',', '')) * (cell.endsWith('MiB') ? 2 ** 20 : 1),
  );
  const { eventBytes, responseBytes, serviceTimeoutSeconds } = AWS_LIMITS;
  expect(stated.sort()).toEqual([...Object.values(LIMITS), eventBytes, responseBytes, serviceTimeoutSeconds].sort());
});
