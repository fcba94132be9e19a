import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { Failure } from '../contract/failure';
import { LIMITS } from '../contract/limits';

const FILE_NAMES = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];
const BUILDERS = [
  ['kustomize', 'build'],
  ['kubectl', 'kustomize'],
] as const;
const TIMEOUT_MS = 120_000;

/** The folder for Kustomize to build, if `path` is a kustomization file or a folder with one. */
export function kustomizationAt(path: string): string | undefined {
  const candidates = statSync(path).isDirectory() ? FILE_NAMES.map((name) => join(path, name)) : [path];
  const file = candidates.find((one) => FILE_NAMES.includes(basename(one)) && existsSync(one) && !isFluxObject(one));
  return file && dirname(file);
}

/** Flux has a kind of the same name, which is an ordinary object. */
function isFluxObject(file: string): boolean {
  return /^apiVersion: *["']?kustomize\.toolkit\.fluxcd\.io\//m.test(readFileSync(file, 'utf8'));
}

/** The YAML that `kustomize build` prints for a folder, else `kubectl kustomize`. */
export function kustomize(folder: string): string {
  for (const [program, verb] of BUILDERS) {
    const { error, status, stdout, stderr } = spawnSync(program, [verb, resolve(folder)], {
      env: process.env,
      encoding: 'utf8',
      maxBuffer: LIMITS.manifestBytes,
      timeout: TIMEOUT_MS,
    });
    if (status === 0 && !error) return stdout;
    const { code } = (error ?? {}) as NodeJS.ErrnoException;
    if (code === 'ENOENT') continue;
    const cause = code === 'ENOBUFS' ? `its output is over the limit of ${LIMITS.manifestBytes} bytes` : error?.message;
    throw new Failure(`${program} could not build ${folder}: ${cause ?? stderr.trim().replace(/^error: /im, '')}`);
  }
  throw new Failure(`${folder} has a kustomization, and neither kustomize nor kubectl is on PATH`, {
    remedy: 'Install one of them.',
  });
}
