import { hash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { brotliCompressSync, constants } from 'node:zlib';
import { Failure } from '../contract/failure';

export interface InlineCode {
  /** The function's `index.js`, for `Code.ZipFile`. */
  readonly text: string;
  /** The checksum of the bundle before compression. */
  readonly sha256: string;
}

/** Gives a bundle's inline form by the bundle's name. */
export type Bundles = (name: string) => InlineCode;

/** Where the build leaves a bundle's inline form, as compressing it takes seconds. */
export function inlineFile(folder: string, name: string): string {
  return join(folder, 'inline', `${name}.js`);
}

/** The bundles at `FOLDER/NAME/index.js`. */
export function bundlesIn(folder: string): Bundles {
  return (name) => {
    const [bundle, inline] = [join(folder, name, 'index.js'), inlineFile(folder, name)];
    if (!existsSync(inline)) throw new Failure(`There is no bundle ${name}: ${inline} does not exist.`);
    return { text: readFileSync(inline, 'utf8'), sha256: checksumOf(readFileSync(bundle)) };
  };
}

function checksumOf(bundle: Buffer): string {
  return hash('sha256', bundle);
}

/** Wraps a CommonJS bundle that exports `handler` in a small loader. */
export function inlineCode(bundle: Buffer): InlineCode {
  const sha256 = checksumOf(bundle);
  const params = { [constants.BROTLI_PARAM_QUALITY]: constants.BROTLI_MAX_QUALITY };
  const lines = brotliCompressSync(bundle, { params })
    .toString('base64')
    .match(/.{1,1000}/g);
  // `handler` is assigned by name, so that Node also finds it when the runtime loads this file with import().
  const text = `// The cfn-kubernetes bundle in Brotli and base64. Unpacked, its SHA-256 is
// ${sha256}
const code = require('node:zlib').brotliDecompressSync(Buffer.from(packed(), 'base64')).toString();
const bundle = { exports: {} };
const load = new Function('module', 'exports', 'require', '__filename', '__dirname', code);
load(bundle, bundle.exports, require, __filename, __dirname);
exports.handler = bundle.exports.handler;

function packed() {
  return \`
${lines?.join('\n')}
\`;
}
`;
  return { text, sha256 };
}
