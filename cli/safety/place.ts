import { execFileSync } from 'node:child_process';
import { existsSync, realpathSync } from 'node:fs';
import { hostname } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { digest } from '../../core/basics/digest';
import type { Place } from '../deployed/record';

const GIT_TIMEOUT_MS = 5000;

/** Where a template is now, with the top folder of its checkout. */
export interface TemplateLocation {
  readonly place: Place;
  readonly checkout?: string;
}

export function locateTemplate(template: string): TemplateLocation {
  const folder = realpathSync(dirname(template));
  const file = digest([hostname(), folder, basename(template)]);
  const origin = git(folder, 'config', '--get', 'remote.origin.url');
  const [checkout, prefix = ''] =
    (origin && git(folder, 'rev-parse', '--show-toplevel', '--show-prefix')?.split('\n')) || [];
  if (!origin || !checkout) return { place: { file } };
  return { place: { file, repository: digest(repositoryName(origin)), path: prefix + basename(template) }, checkout };
}

/** `host/path`, which is equal for the SSH and HTTPS addresses of one repository, with or without credentials. */
export function repositoryName(url: string): string {
  const address = /^[a-z+]+:\/\//i.test(url)
    ? url.replace(/^[a-z+]+:\/\/([^/]*@)?([^/:]*)(:\d+)?/i, '$2')
    : url.replace(/^([^/]*@)?([^/:]+):\/?/, '$2/');
  return address.replace(/(\.git)?\/*$/, '').toLowerCase();
}

/** What the two places say about whether a template is the one that a stack was applied from. */
export function comparePlaces(
  recorded: Place | undefined,
  { place, checkout }: TemplateLocation,
): 'same' | 'other' | 'unsure' {
  if (!recorded) return 'unsure';
  if (!recorded.repository || !recorded.path || !checkout) return recorded.file === place.file ? 'same' : 'unsure';
  // The repository counts before the folder, as a CI runner may check every project out in the same one.
  if (recorded.repository !== place.repository) return 'other';
  if (recorded.path === place.path) return 'same';
  // A template that has moved leaves nothing at its old path.
  return existsSync(join(checkout, recorded.path)) ? 'other' : 'unsure';
}

/** Undefined without git, or outside a repository. */
function git(cwd: string, ...args: string[]): string | undefined {
  try {
    const stdio = ['ignore', 'pipe', 'ignore'] as const;
    return execFileSync('git', args, { cwd, encoding: 'utf8', stdio: [...stdio], timeout: GIT_TIMEOUT_MS }).trim();
  } catch {
    return undefined;
  }
}
