import { comparePlaces, repositoryName } from '../../../../cli/safety/place';

test.each([
  'git@git.example:Team/shop.git',
  'ssh://git@git.example:2222/team/shop.git',
  'https://ci:token@git.example/team/shop/',
])('%s is the repository git.example/team/shop', (url) => {
  expect(repositoryName(url)).toBe('git.example/team/shop');
});

const here = { place: { file: 'here', repository: 'shop', path: 'template.json' }, checkout: __dirname };

test.each([
  ['no place', undefined, 'unsure'],
  ['the same file, without a repository', { file: 'here' }, 'same'],
  ['another file, without a repository', { file: 'there' }, 'unsure'],
  ['another clone', { ...here.place, file: 'there' }, 'same'],
  ['another repository in the same folder', { ...here.place, repository: 'blog' }, 'other'],
  ['a path that is gone', { ...here.place, path: 'moved.json' }, 'unsure'],
  ['a path that still has a file', { ...here.place, path: 'place.test.ts' }, 'other'],
])('a record of %s', (_, recorded, verdict) => {
  expect(comparePlaces(recorded, here)).toBe(verdict);
});
