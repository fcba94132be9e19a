import { Failure, messageOf } from '../../../../core/contract/failure';
import { blamingGuesses } from '../../../../core/schemas/guesses';

const guesses = [
  { path: 'env[0].value', type: 'number' },
  { path: 'debug', type: 'boolean' },
  { path: 'ratio', type: 'string' },
  { path: 'port', type: 'string', isParameter: true },
];

test.each([
  ['.env[name="A"].value: expected string', /took env\[0\]\.value for a number\. Run "cfn-kubernetes package"/],
  ['.data.k: expected string', /took env\[0\]\.value for a number, debug for a boolean\. Run/],
  ['.spec.weight: expected numeric (int or float), got string', /took ratio for a string, port for a string\. Run/],
  ["at '/port': got string, want integer", /took port for a string\. For a number, use a parameter of Type: Number/],
  ['.spec.valeu: field not declared in schema', /schema\. Blame the chart\.$/],
])('%s', (problem, expected) => {
  const message = messageOf(blamingGuesses(new Failure(problem, { remedy: 'Blame the chart.' }), 'Values', guesses));
  expect(message).toMatch(expected);
  expect(message.includes('Blame')).toBe(!message.includes('took'));
});
