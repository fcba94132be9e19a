import { mkdir, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { extract } from 'tar';
import { output, run } from '../tools/run';
import { PROJECT_ROOT } from '../tools/tools';
import { jsiiModules } from './assembly';

/** The API that programs in other languages are written against. Move it forward with each release. */
export const API_BASELINE = 'e99f32471d9ca94e9d6cf06df7219470eac3b772';

/** Builds a commit with its own scripts and today's packages, and gives the folder of its assembly. */
export async function assemblyOf(commit: string, folder: string): Promise<string> {
  const [cwd, file, assembly] = [join(folder, 'source'), join(folder, 'source.tar'), join(folder, 'assembly')];
  await mkdir(cwd);
  await output('git', ['archive', '--output', file, commit], { cwd: PROJECT_ROOT });
  await extract({ file, cwd });
  for (const name of ['node_modules', '.tools']) await symlink(join(PROJECT_ROOT, name), join(cwd, name));
  await output(process.execPath, ['--import', 'tsx', 'scripts/build/main.ts'], { cwd });
  const write = "require('./scripts/languages/assembly.ts').writeAssembly(process.argv[1])";
  await output(process.execPath, ['--import', 'tsx', '--eval', write, assembly], { cwd });
  return assembly;
}

/** What jsii-diff says would break a program that was written against `before`. Empty if nothing would. */
export async function breakingChanges(before: string, after: string): Promise<string> {
  const command = join(await jsiiModules(), '.bin/jsii-diff');
  const { code, stdout, stderr } = await run(command, ['--default-stability', 'stable', before, after]);
  return code === 0 ? '' : `jsii-diff exited with ${code}:\n${stdout}${stderr}`;
}
