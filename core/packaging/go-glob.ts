/** Go finds a fault in a pattern only on reaching it, so one pattern can be malformed for one name and not for another. */
export type GlobVerdict = 'match' | 'no match' | 'malformed';

/** An optional star, and all that follows up to the next star. A star in brackets or after a backslash is literal. */
const SEGMENT = /(?=.)(\**)((?:\\.?|\[(?:\\.?|[^\]\\])*\]?|[^*\\[])*)/gsu;

const MEMBER = String.raw`(?:\\.|[^\\\]-])`;
const RANGE = new RegExp(`(${MEMBER})(?:-(${MEMBER}))?`, 'gsu');
/** What stands for one character: a class in brackets, or a character that may be escaped. */
const TERM = new RegExp(String.raw`\[(\^|(?!\^))((?:${MEMBER}(?:-${MEMBER})?)+)\]|\\.|[^\\[]`, 'gsuy');

/** A pattern as Go's `filepath.Match` reads it on Unix: `*`, `?`, `[a-z]`, `[^a]` and `\` are special, and case counts. */
export function goGlob(pattern: string): (name: string) => GlobVerdict {
  const segments = [...pattern.matchAll(SEGMENT)].map(([, star, terms = ''], index, all) => {
    const source = regExpOfTerms(terms);
    if (source === undefined) return undefined;
    return new RegExp(`^${star ? '[^/]*?' : ''}${source}${index === all.length - 1 ? '$' : ''}`, 'u');
  });
  // Each segment takes its earliest match for good, as in Go. One expression for the whole pattern would backtrack.
  return (name) => {
    let rest = name;
    for (const segment of segments) {
      if (!segment) return 'malformed';
      const found = segment.exec(rest);
      if (!found) return 'no match';
      rest = rest.slice(found[0].length);
    }
    return rest === '' ? 'match' : 'no match';
  };
}

/** Undefined if a bracket or a backslash is left unfinished. */
function regExpOfTerms(text: string): string | undefined {
  const terms = [...text.matchAll(TERM)];
  if (terms.map(([term]) => term).join('') !== text) return undefined;
  return terms
    .map(([term, negation, ranges]) => {
      if (ranges) return `[${negation}${regExpOfRanges(ranges)}]`;
      return term === '?' ? '[^/]' : literal(term);
    })
    .join('');
}

/** A range that runs backwards is an error to JavaScript, and merely empty to Go. */
function regExpOfRanges(ranges: string): string {
  return [...ranges.matchAll(RANGE)]
    .map(([, low = '', high = low]) => (codeOf(low) <= codeOf(high) ? `${literal(low)}-${literal(high)}` : ''))
    .join('');
}

const codeOf = (character: string): number => character.replace(/^\\/, '').codePointAt(0)!;
const literal = (character: string): string => `\\u{${codeOf(character).toString(16)}}`;
