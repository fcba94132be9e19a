import { mkdtemp, readdir, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const PREFIX = 'cfn-kubernetes-helm-';

let swept: Promise<void> | undefined;

/** A temporary folder that only this user can read. */
export async function newFolder(): Promise<string> {
  await (swept ??= sweep());
  return mkdtemp(join(tmpdir(), PREFIX));
}

export async function removeFolder(folder: string): Promise<void> {
  await rm(folder, { recursive: true, force: true });
}

/** Lambda keeps the disk of a process that it killed. Elsewhere such a folder may be another process's. */
async function sweep(): Promise<void> {
  if (!process.env.AWS_LAMBDA_FUNCTION_NAME) return;
  for (const name of await readdir(tmpdir())) if (name.startsWith(PREFIX)) await removeFolder(join(tmpdir(), name));
}
