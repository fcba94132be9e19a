// A changed id replaces that resource in every deployed stack. After adding one: npm test -- test/unit/cdk -u
import { createCluster } from '../../../cdk/example/platform';
import { createShop } from '../../../cdk/example/shop';
import { newStack, synth } from './synth';

// The example's notes for cdk-nag need a later aws-cdk-lib than the oldest that these tests run on.
jest.requireActual('aws-cdk-lib').Validations ??= { of: () => ({ acknowledge: () => undefined }) };

test("the example's logical ids", () => {
  const stack = newStack('Shop');
  createShop(stack, createCluster(stack));
  const resources = Object.entries(synth(stack).template.Resources).map(([id, { Type }]) => `${id} ${Type}`);
  expect(resources.sort().join('\n')).toMatchSnapshot();
});
