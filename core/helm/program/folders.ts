import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const PREFIX = 'cfn-kubernetes-helm-';

// Lambda keeps the disk of a process that it killed. Elsewhere such a folder may be another process's.
let mustSweep = !!process.env.AWS_LAMBDA_FUNCTION_NAME;

/** A temporary folder that only this user can read. */
export function newFolder(): string {
  if (mustSweep)
    for (const name of readdirSync(tmpdir())) if (name.startsWith(PREFIX)) removeFolder(join(tmpdir(), name));
  mustSweep = false;
  return mkdtempSync(join(tmpdir(), PREFIX));
}

/** A folder that lasts for one piece of work. */
export async function inNewFolder<T>(work: (folder: string) => Promise<T>): Promise<T> {
  const folder = newFolder();
  try {
    return await work(folder);
  } finally {
    removeFolder(folder);
  }
}

export function removeFolder(folder: string): void {
  rmSync(folder, { recursive: true, force: true });
}
