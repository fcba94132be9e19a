import { spawnSync } from 'node:child_process';
import { delimiter, join } from 'node:path';
import { installPackages } from '../tools/conda';
import { TOOLS_PREFIX } from '../tools/tools';

/** A command that succeeds with a suitable toolchain, and the conda-forge packages that make one. */
const TOOLCHAINS = {
  python: {
    probe: ['python3', '-c', 'import sys, pip, ensurepip; sys.exit(sys.version_info < (3, 10))'],
    specs: ['python=3.12', 'pip'],
  },
  java: { probe: ['mvn', '--version'], specs: ['openjdk=17', 'maven'] },
  go: { probe: ['go', 'version'], specs: ['go-nocgo'] },
} as const;

/** Keeps Maven's downloads between runs. */
export const MAVEN_REPOSITORY = join(TOOLS_PREFIX, 'maven');

export type Language = keyof typeof TOOLCHAINS;

export const LANGUAGES = Object.keys(TOOLCHAINS) as Language[];

/** Variables with that language's toolchain on PATH. It is installed into .tools if the machine has none. */
export function environmentFor(language: Language): NodeJS.ProcessEnv {
  const { probe, specs } = TOOLCHAINS[language];
  const prefix = join(TOOLS_PREFIX, 'toolchains', language);
  const env = { ...process.env, PATH: `${join(prefix, 'bin')}${delimiter}${process.env.PATH}` };
  if (spawnSync(probe[0], probe.slice(1), { env }).status !== 0) installPackages(prefix, [...specs]);
  return env;
}
