// kubectl's YAML dialect is neither 1.1 nor 1.2: it has 1.1's booleans and octals, without its dates and base 60.

const spellings = (words: string, value: unknown): [string, unknown][] =>
  words.split(' ').flatMap((word) => {
    const capitalised = word.replace(/[a-z]/, (letter) => letter.toUpperCase());
    return [word, capitalised, word.toUpperCase()].map((spelling): [string, unknown] => [spelling, value]);
  });

const WORDS = new Map<string, unknown>([
  ...spellings('y yes true on', true),
  ...spellings('n no false off', false),
  ...spellings('~ null', null),
  ...spellings('.inf +.inf', Infinity),
  ...spellings('-.inf', -Infinity),
  ['.nan', NaN],
  ['.NaN', NaN],
  ['.NAN', NaN],
  ['', null],
]);

const INTEGER = /^([-+]?)(0x[0-9a-f]+|0o[0-7]+|0b[01]+|\d+)$/i;
const FLOAT = /^[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i;

/** The value of an unquoted scalar. An integer too large for a JavaScript number comes back as a bigint. */
export function plainScalar(text: string): unknown {
  if (text.length <= 5 && WORDS.has(text)) return WORDS.get(text);
  if (!/^[-+.\d]/.test(text)) return text;
  const digits = text.replaceAll('_', '');
  const [, sign, magnitude] = INTEGER.exec(digits) ?? [];
  if (magnitude !== undefined) {
    const literal = magnitude.replace(/^0(?=[0-7]+$)/, '0o');
    const size = Number(literal);
    if (!Number.isFinite(size)) return text;
    if (!Number.isSafeInteger(size)) return BigInt(literal) * (sign === '-' ? -1n : 1n);
    return sign === '-' ? 0 - size : size;
  }
  return FLOAT.test(digits) && Number.isFinite(Number(digits)) ? Number(digits) : text;
}

const TAG_TYPES = new Map([
  ['!!int', ['number', 'bigint']],
  ['!!float', ['number', 'bigint']],
  ['!!bool', ['boolean']],
  ['!!null', ['object']],
]);

/** The value of a scalar with a tag, or undefined if the two do not fit. A tag that means nothing leaves text. */
export function taggedScalar(tag: string, text: string): unknown {
  if (tag === '!!binary') {
    return /^[A-Za-z0-9+/=\s]*$/.test(text) ? Buffer.from(text, 'base64').toString() : undefined;
  }
  const types = TAG_TYPES.get(tag);
  if (!types) return text;
  const value = plainScalar(text);
  return types.includes(typeof value) ? value : undefined;
}
