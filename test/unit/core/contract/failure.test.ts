import { about, Failure, messageOf } from '../../../../core/contract/failure';

test('a fault of our own is named by its object, and not in the words of JavaScript', () => {
  const fault = new TypeError("Cannot read properties of null (reading 'name')");
  expect(messageOf(fault)).not.toContain('Cannot read');
  expect(messageOf(about('Helm release a/b', about('Job a/c', fault)))).toMatch(
    /^Helm release a\/b: Job a\/c: cfn-kubernetes /,
  );
});

test.each([new Failure('it is refused'), new Error('it is refused')])('any other error keeps its words', (error) => {
  expect(messageOf(about('Job a/c', error))).toBe('Job a/c: it is refused');
});
