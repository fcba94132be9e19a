import { createHash } from 'node:crypto';
import { brotliDecompressSync } from 'node:zlib';
import { LIMITS } from '../../core/contract/limits';
import { PROVIDER_FUNCTION } from '../../core/contract/provider';
import { isMapping } from '../../core/contract/schema';
import type { InlineCode } from '../../core/packaging/inline-code';
import type { Resource, Template } from '../../core/cloudformation/template/template';

export interface Finding {
  readonly matches: boolean;
  readonly text: string;
}

// Nothing but base64 matches, so no code can hide in the part that is set aside.
const PAYLOAD = /`([A-Za-z0-9+/=\n]*)`/;

/** Compares each function of a packaged template with the given builds. None of the template's code is run. */
export function verifyFunctions({ Resources }: Template, builds: readonly InlineCode[]): Finding[] {
  const functions = Object.entries(Resources).filter(([, { Type }]) => Type === 'AWS::Lambda::Function');
  if (functions.length === 0) return [{ matches: false, text: 'The template has no function. Was it packaged?' }];
  return functions.map(([id, resource]) => {
    const { matches, text } = verify(resource, builds);
    return { matches, text: `${id}: ${text}` };
  });
}

function verify({ Properties }: Resource, builds: readonly InlineCode[]): Finding {
  const differs = (how: string): Finding => ({ matches: false, text: `DIFFERS. ${how}` });
  const code = isMapping(Properties?.Code) ? Properties.Code.ZipFile : undefined;
  if (typeof code !== 'string') return differs('Its code is not plain text in the template.');
  // Brotli's output may change between versions, so the bundle is compared unpacked, and the loader apart from it.
  const sha256 = checksumOf(PAYLOAD.exec(code)?.[1] ?? '');
  const build = builds.find((one) => one.sha256 === sha256);
  if (!build) return differs(sha256 ? `Its bundle has the SHA-256 ${sha256}.` : 'It holds no readable bundle.');
  if (code.replace(PAYLOAD, '``') !== build.text.replace(PAYLOAD, '``')) return differs('Its loader was changed.');
  if (Properties?.Handler !== PROVIDER_FUNCTION.handler) return differs('Its handler was changed.');
  return { matches: true, text: `matches this source (SHA-256 ${sha256}).` };
}

function checksumOf(base64: string): string | undefined {
  try {
    const bundle = brotliDecompressSync(Buffer.from(base64, 'base64'), { maxOutputLength: LIMITS.manifestBytes });
    return createHash('sha256').update(bundle).digest('hex');
  } catch {
    return undefined;
  }
}
