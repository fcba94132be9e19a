import fc from 'fast-check';

/** One value in YAML's flow style: as a template has it, and as a values file does. Undefined is AWS::NoValue. */
export type Written = readonly [inTemplate: string, inFile: string | undefined];

const UNQUOTED =
  `0 5 -7 +3 999999 1000000 12345678 20250131 4294967296 9007199254740991 0.5 -0.25 1.0 1.10 .5 5. 1e3 1.5E-7
  007 0644 089 0x1F 0o17 0b11 1_000 1_0.5 true false True FALSE yes no on Off y N null Null ~ 2024-01-01 12:30 1.2.3 1Gi v1
  latest e5 0x -x`.split(/\s+/);
const ONLY_QUOTED = [
  '',
  ' 5',
  '5 ',
  'a: b',
  '"',
  "'",
  '{a: 1}',
  '- x',
  'a\nb: 1',
  '\\',
  '# x',
  '${X}',
  '", "b": "',
  'é😀',
];
const TEXTS = [...UNQUOTED, ...ONLY_QUOTED];
const NUMBERS = ['0', '3', '-1', '0.5', '1.10', '12345678', '4294967296'];

const quote = (text: string) => JSON.stringify(text);
const same = (text: string): Written => [text, text];

/** The parameters, mappings and conditions that the generated values use. */
export const SECTIONS = `Parameters:
${TEXTS.map((text, at) => `  Text${at}: {Type: String, Default: ${quote(text)}}`).join('\n')}
${NUMBERS.map((text, at) => `  Number${at}: {Type: Number, Default: ${quote(text)}}`).join('\n')}
  Texts: {Type: CommaDelimitedList, Default: '1,true,a'}
  Numbers: {Type: List<Number>, Default: '1,0.5'}
  Size: {Type: String, Default: large}
Mappings:
  Sizes:
    small: {count: 1, tag: '1', spot: true, ports: [80]}
    large: {count: 2000000, tag: '2', spot: false, ports: [80, 443]}
Conditions:
  Holds: !Equals [a, a]
  Fails: !Equals [a, b]
`;

const leaf: fc.Arbitrary<Written> = fc.oneof(
  { weight: 3, arbitrary: fc.constantFrom(...UNQUOTED.map(same)) },
  { weight: 3, arbitrary: fc.constantFrom(...TEXTS.map(quote).map(same), same('!!str 5'), same("'5'")) },
  fc.constantFrom(...TEXTS.map((text, at): Written => [`!Ref Text${at}`, quote(text)])),
  fc.constantFrom(...TEXTS.map((text, at): Written => [`!Sub '1\${Text${at}}'`, quote(`1${text}`)])),
  fc.constantFrom(...NUMBERS.map((text, at): Written => [`{Ref: Number${at}}`, text])),
  fc.constantFrom<Written>(
    ['!Ref Texts', '["1", "true", a]'],
    ['!Ref Numbers', '[1, 0.5]'],
    ['!Select [1, !Ref Numbers]', '0.5'],
    ["!Split [',', '1,no']", '["1", "no"]'],
    ["!Join ['', [1, 2]]", '"12"'],
    ['!Base64 x', 'eA=='],
    ['!FindInMap [Sizes, !Ref Size, count]', '2000000'],
    ['!FindInMap [Sizes, !Ref Size, tag]', '"2"'],
    ['!FindInMap [Sizes, !Ref Size, spot]', 'false'],
    ['!FindInMap [Sizes, !Ref Size, ports]', '[80, 443]'],
  ),
  fc.constant<Written>(['!Ref AWS::NoValue', undefined]),
);

function collection(brackets: string, members: (readonly [label: string, value: Written])[]): Written {
  const side = (at: 0 | 1) =>
    brackets[0] +
    members.flatMap(([label, one]) => (one[at] === undefined ? [] : label + one[at])).join(', ') +
    brackets[1];
  return [side(0), side(1)];
}

const key = fc.constantFrom('a', 'b', 'c', 'value', 'a.b/c', 'constructor', '"5"', '"yes"');

/** Lists and mappings of awkward scalars and intrinsic functions. */
export const writtenValue = fc.letrec<{ value: Written }>((tie) => ({
  value: fc.oneof(
    { maxDepth: 4 },
    leaf,
    fc.array(tie('value'), { maxLength: 4 }).map((items) =>
      collection(
        '[]',
        items.map((one) => ['', one]),
      ),
    ),
    fc.uniqueArray(fc.tuple(key, tie('value')), { maxLength: 4, selector: ([name]) => name }).map((entries) =>
      collection(
        '{}',
        entries.map(([name, one]) => [`${name}: `, one]),
      ),
    ),
    fc
      .tuple(fc.boolean(), tie('value'), tie('value'))
      .map(([holds, a, b]): Written => [`!If [${holds ? 'Holds' : 'Fails'}, ${a[0]}, ${b[0]}]`, (holds ? a : b)[1]]),
    fc
      .tuple(fc.nat(1), tie('value'), tie('value'))
      .filter(([, ...items]) => items.every(([, inFile]) => inFile !== undefined))
      .map(([at, ...items]): Written => [`!Select [${at}, [${items[0][0]}, ${items[1][0]}]]`, items[at]![1]]),
  ),
})).value;
