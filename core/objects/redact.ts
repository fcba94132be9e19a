const MASK = '[redacted]';

/** Anything shorter turns up inside ordinary words, so it is hidden only where it stands alone. */
const DISTINCTIVE_LENGTH = 6;
/** The lines of a multi-line secret that are worth hiding one by one: not a lone brace. */
const LONG_LINE = 12;
const WORD_CHARACTER = /[A-Za-z0-9]/;

/** Hides secrets in text, in the encodings in which servers and tools echo them. */
export class Redactor {
  private readonly forms = new Set<string>();

  add(secret: string): void {
    const lines = secret.split(/\r?\n/).map((line) => line.trim());
    const pieces = new Set([secret, secret.trim(), ...lines.filter((line) => line.length >= LONG_LINE)]);
    for (const piece of pieces) {
      if (piece.trim() === '') continue;
      const once = quotedForms(piece);
      const forms = [piece, ...once, ...once.flatMap(quotedForms), ...urlForms(piece), ...base64Forms(piece)];
      // A secret inside a JSON file inside a Secret is quoted first and encoded afterwards.
      for (const form of [...forms, ...once.flatMap(base64Forms)]) this.forms.add(form);
    }
  }

  redact(text: string): string {
    // Every match is marked before any is replaced, so secrets that overlap leave no remainder.
    let hidden: Uint8Array | undefined;
    for (const form of this.forms) {
      for (let start = text.indexOf(form); start >= 0; start = text.indexOf(form, start + form.length)) {
        const end = start + form.length;
        if (form.length < DISTINCTIVE_LENGTH && !standsAlone(text, start, end)) continue;
        (hidden ??= new Uint8Array(text.length + 1)).fill(1, start, end);
      }
    }
    if (!hidden) return text;
    let result = '';
    let shownFrom = 0;
    for (let start = hidden.indexOf(1); start >= 0; start = hidden.indexOf(1, shownFrom)) {
      result += text.slice(shownFrom, start) + MASK;
      shownFrom = hidden.indexOf(0, start);
    }
    return result + text.slice(shownFrom);
  }
}

function standsAlone(text: string, start: number, end: number): boolean {
  const followsEscape = /(\\[nrt]|%[0-9A-F]{2})$/.test(text.slice(Math.max(0, start - 3), start));
  return (followsEscape || !WORD_CHARACTER.test(text.charAt(start - 1))) && !WORD_CHARACTER.test(text.charAt(end));
}

const GO_ESCAPES: Record<string, string> = {
  '\x07': '\\a',
  '\b': '\\b',
  '\f': '\\f',
  '\n': '\\n',
  '\r': '\\r',
  '\t': '\\t',
  '\v': '\\v',
  '"': '\\"',
  '\\': '\\\\',
};

function goEscape(character: string): string {
  const code = character.codePointAt(0)!;
  const [prefix, width] = code < 0x80 ? ['x', 2] : code <= 0xffff ? ['u', 4] : ['U', 8];
  return GO_ESCAPES[character] ?? `\\${prefix}${code.toString(16).padStart(width, '0')}`;
}

/** As JSON, as Go's JSON (which also escapes HTML), as Go's %q, and between YAML's single quotes. */
function quotedForms(text: string): string[] {
  const json = JSON.stringify(text).slice(1, -1);
  const goJson = json.replace(/[<>&\u2028\u2029]/g, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, '0')}`);
  const goQuoted = text.replace(/["\\]|[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/gu, goEscape);
  return [...new Set([json, goJson, goQuoted, text.replaceAll("'", "''")])];
}

function urlForms(text: string): string[] {
  // The round trip replaces lone surrogates, on which the encoders throw.
  const wellFormed = Buffer.from(text).toString();
  const component = encodeURIComponent(wellFormed);
  const strict = component.replace(/[!'()*]/g, (c) => `%${c.charCodeAt(0).toString(16).toUpperCase()}`);
  const form = new URLSearchParams({ _: wellFormed }).toString().slice(2);
  return [component, strict, strict.replaceAll('%20', '+'), form, encodeURI(wellFormed)];
}

/** The whole encoding, and for each of the three alignments the characters that depend on the secret alone. */
function base64Forms(text: string): string[] {
  const bytes = Buffer.from(text);
  const inner = [0, 1, 2].map((offset) =>
    Buffer.concat([Buffer.alloc(offset), bytes])
      .toString('base64')
      .slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + bytes.length) * 4) / 3)),
  );
  const forms = [bytes.toString('base64'), ...inner.filter((form) => form.length >= DISTINCTIVE_LENGTH)];
  return forms.flatMap((form) => [form, form.replaceAll('+', '-').replaceAll('/', '_')]);
}
