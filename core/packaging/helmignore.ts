import { posix } from 'node:path';
import { Failure } from '../contract/failure';
import { goGlob } from './go-glob';

/** `path` is relative to the chart's folder, with forward slashes. */
export type IsIgnored = (path: string, isFolder: boolean) => boolean;

/** Helm adds this rule to every chart's own, against the hidden files that editors leave. */
const DEFAULT_RULE = 'templates/.?*';

/** Helm tries each pattern on this name, and refuses only the faults that the attempt reaches. */
const TRIAL_NAME = 'abc';

/** Go's white space. JavaScript's `trim` also takes a byte order mark, and leaves U+0085. */
const OUTER_SPACE = /^\p{White_Space}+|\p{White_Space}+$/gu;

/**
 * The rules of a `.helmignore`, which only looks like a `.gitignore`. A path is ignored if any rule says so: no rule
 * brings back what another has ignored. `file` names the text in errors.
 */
export function parseHelmignore(text: string, file: string): IsIgnored {
  const lines = [...text.replace(/^\uFEFF/, '').split('\n'), DEFAULT_RULE];
  const rules = lines.flatMap((line, index) => {
    const rule = line.replace(OUTER_SPACE, '');
    if (rule === '' || rule.startsWith('#')) return [];
    checkRule(rule, `${file}:${index + 1}`);
    return [compileRule(rule)];
  });
  return (path, isFolder) => rules.some((ignores) => ignores(path, isFolder));
}

function checkRule(rule: string, place: string): void {
  if (rule.includes('**')) {
    throw new Failure(`${place}: Helm does not support "**", as in "${rule}"`, {
      remedy: 'Use a pattern without a slash, which matches at every depth, or name the folder.',
    });
  }
  if (goGlob(rule)(TRIAL_NAME) === 'malformed') {
    throw new Failure(`${place}: Helm cannot read the pattern "${rule}"`, {
      remedy: 'Write a class as [abc] or [a-z], and put a backslash before a literal bracket or backslash.',
    });
  }
}

function compileRule(rule: string): IsIgnored {
  const pattern = rule.replace(/^!/, '').replace(/\/$/, '');
  const glob = goGlob(pattern.replace(/^\//, ''));
  const isForFolders = rule.endsWith('/');
  const isForWholePath = pattern.includes('/');
  const matches: IsIgnored = (path, isFolder) =>
    (isFolder || !isForFolders) && glob(isForWholePath ? path : posix.basename(path)) === 'match';
  // To Helm, "!" means: ignore everything that does not match.
  return rule.startsWith('!') ? (path, isFolder) => !matches(path, isFolder) : matches;
}
