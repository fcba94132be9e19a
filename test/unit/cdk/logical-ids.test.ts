// A changed id replaces that resource in every deployed stack. After adding one: npm test -- test/unit/cdk -u
import { readFileSync } from 'node:fs';
import { createCluster } from '../../../cdk/example/platform';
import { createShop } from '../../../cdk/example/shop';
import * as library from '../../../cdk/index';
import { PROJECT_ROOT } from '../../../scripts/tools/tools';
import { newStack, synth } from './synth';

// The example's notes for cdk-nag need a later aws-cdk-lib than the oldest that these tests run on.
jest.requireActual('aws-cdk-lib').Validations ??= { of: () => ({ acknowledge: () => undefined }) };

test("the example's logical ids", () => {
  const stack = newStack('Shop');
  createShop(stack, createCluster(stack));
  const resources = Object.entries(synth(stack).template.Resources).map(([id, { Type }]) => `${id} ${Type}`);
  expect(resources.sort().join('\n')).toMatchSnapshot();
});

test('the example uses every construct', () => {
  const source = ['app', 'platform', 'shop'].map((name) => readFileSync(`${PROJECT_ROOT}/cdk/example/${name}.ts`));
  const abstract = ['K8sResource', 'K8sObject', 'K8sWorkload'];
  const constructs = Object.keys(library).filter((name) => /^K8s|Cluster$/.test(name) && !abstract.includes(name));
  expect(constructs.length).toBeGreaterThanOrEqual(15);
  for (const name of constructs) expect(source.join()).toMatch(new RegExp(`new ${name}\\(|${name}\\.of\\(`));
});
