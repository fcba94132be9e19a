import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { answering, json, listen, LOOPBACK } from '../network/loopback';

// Several AWS stand-ins, in several processes, share one API server, which can call only one webhook. Each stand-in
// leaves its verifier's URL in a folder under the prefix of its access keys, and this webhook passes tokens on by it.

export interface TokenStatus {
  readonly authenticated: boolean;
  readonly user?: { username: string; groups: string[] };
}

export interface TokenQuestion {
  readonly token: string;
  /** The URL of the API server that asks. */
  readonly controlPlane: string;
}

const verifiersIn = (folder: string): string => join(folder, 'verifiers');

/** Gives the function that undoes it. */
export function registerVerifier(plane: { folder: string; url: string }, keyPrefix: string, url: string): () => void {
  const file = join(verifiersIn(plane.folder), keyPrefix);
  writeFileSync(file, JSON.stringify({ url, controlPlane: plane.url }));
  return () => rmSync(file, { force: true });
}

export async function startTokenWebhook(folder: string): Promise<{ url: string; stop(): Promise<void> }> {
  const verifiers = verifiersIn(folder);
  mkdirSync(verifiers);

  async function review(token: string): Promise<TokenStatus> {
    const signedUrl = Buffer.from(token.slice(token.indexOf('.') + 1), 'base64url').toString();
    const keyPrefix = readdirSync(verifiers).find((prefix) => signedUrl.includes(prefix));
    if (!keyPrefix) return { authenticated: false };
    const { url, controlPlane } = JSON.parse(readFileSync(join(verifiers, keyPrefix), 'utf8'));
    const response = await fetch(url, { method: 'POST', body: JSON.stringify({ token, controlPlane }) });
    return (await response.json()) as TokenStatus;
  }

  const serve = answering(async (_, body) => {
    const { apiVersion, kind, spec } = JSON.parse(body.toString());
    return json({ apiVersion, kind, status: await review(spec.token) });
  });
  const { port, stop } = await listen(createServer(serve));
  return { url: `http://${LOOPBACK}:${port}`, stop };
}
