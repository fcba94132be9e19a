/** One way to read a text. Each character of a decoding holds one byte of UTF-8. */
export interface Decoding {
  readonly bytes: string;
  /** Where in the original a stretch of this decoding came from. */
  origin(start: number, end: number): [start: number, end: number];
  readonly isDecoded?: boolean;
}

export const bytesOf = (text: string): string => Buffer.from(text).toString('latin1');

/** The characters that quoting adds, doubles or rewraps. They are left out of both the secret and the text. */
const QUOTING = /[\0- "'\\]/g;
/** An escape of JSON, Go, a URL or HTML, however often it has been applied. */
const ESCAPE = new RegExp(
  [
    String.raw`\\+(?:u([dD][89abAB]\w\w\\+u[dD]\w{3}|[\da-fA-F]{4})|U(000[\da-fA-F]{5})|x([\da-fA-F]{2})|[abfnrtv])?`,
    String.raw`%(?:25)*([\da-fA-F]{2})`,
    String.raw`&(?:#(\d{1,5})|(amp|lt|gt|quot|apos));`,
    QUOTING.source,
  ].join('|'),
  'g',
);
const ENTITIES: Readonly<Record<string, string>> = { amp: '&', lt: '<', gt: '>' };
const BASE64 = /([\w+/-]{6,})=*/g;
/** A Secret's data is base64, and may hold a login or a file that is so too. */
const BASE64_LAYERS = 2;

export function undecoded(bytes: string): Decoding {
  return { bytes, origin: (start, end) => [start, end] };
}

/** The text as it is, without its quoting, and with its base64 decoded from every offset. */
export function* decodingsOf(decoding: Decoding, layers = BASE64_LAYERS): Generator<Decoding> {
  yield decoding;
  const bare = unquoted(decoding);
  if (bare !== decoding) yield bare;
  if (layers === 0) return;
  for (const { 0: padded, 1: run, index } of bare.bytes.matchAll(BASE64)) {
    for (let skip = 0; skip < 4; skip++) {
      const bytes = Buffer.from(run!.slice(skip), 'base64').toString('latin1');
      const origin: Decoding['origin'] = (start, end) =>
        bare.origin(
          index + skip + Math.floor((start * 4) / 3),
          index + (end === bytes.length ? padded.length : skip + Math.ceil((end * 4) / 3)),
        );
      yield* decodingsOf({ bytes, origin, isDecoded: true }, layers - 1);
    }
  }
}

export function withoutQuoting(bytes: string): string {
  return bytes.replace(QUOTING, '');
}

export function unquoted(decoding: Decoding): Decoding {
  const { bytes } = decoding;
  const bare = bytes.replace(ESCAPE, (...match: string[]) => meaningOf(match));
  if (bare.length === bytes.length) return decoding;
  // Few decodings hold a secret, so the way back is worked out only on demand.
  let places: ReturnType<typeof placesIn> | undefined;
  const origin: Decoding['origin'] = (start, end) => {
    places ??= placesIn(bytes, bare.length);
    return decoding.origin(places.starts[start]!, places.ends[end - 1]!);
  };
  return { ...decoding, bytes: bare, origin };
}

/** For each byte of the unquoted text, the stretch of the quoted one that it stands for. */
function placesIn(bytes: string, length: number): { starts: Int32Array; ends: Int32Array } {
  const [starts, ends] = [new Int32Array(length), new Int32Array(length)];
  let [from, to] = [0, 0];
  const copyUntil = (end: number): void => {
    for (; from < end; to++) [starts[to], ends[to]] = [from, ++from];
  };
  for (const match of bytes.matchAll(ESCAPE)) {
    copyUntil(match.index);
    const next = to + meaningOf(match).length;
    starts.fill(from, to, next);
    ends.fill((from += match[0].length), to, next);
    to = next;
  }
  copyUntil(bytes.length);
  return { starts, ends };
}

function meaningOf(match: readonly (string | undefined)[]): string {
  if (match[0]!.length === 1) return '';
  const [, units, point, byte, percent, decimal, entity = ''] = match;
  const hex = (digits: string): number => parseInt(digits, 16);
  if (units) return withoutQuoting(bytesOf(String.fromCharCode(...units.split(/\\+u/).map(hex))));
  if (point ?? decimal) return withoutQuoting(bytesOf(String.fromCodePoint(point ? hex(point) : Number(decimal))));
  return (byte ?? percent) ? withoutQuoting(String.fromCharCode(hex(byte ?? percent!))) : (ENTITIES[entity] ?? '');
}
