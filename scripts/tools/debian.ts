import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { output } from './run';

/**
 * Unpacks packages of this machine's Debian, and those they need that it lacks, into a new folder. Nothing is
 * installed, and apt works on lists of its own.
 */
export async function unpackDebian(folder: string, packages: readonly string[]): Promise<void> {
  if (existsSync(folder)) return;
  console.error(`Unpacking ${packages.join(', ')} from Debian into ${folder}`);
  await mkdir(dirname(folder), { recursive: true });
  const work = await mkdtemp(`${folder}-`);
  const [lists, debs, draft] = [join(work, 'lists'), join(work, 'debs'), join(work, 'root')];
  try {
    await Promise.all([join(lists, 'partial'), debs, draft].map((one) => mkdir(one, { recursive: true })));
    const settings = [
      `Dir::State::Lists "${lists}"; Dir::Cache "${work}"; Debug::NoLocking "true";`,
      // The machine's own hooks would act on the machine's own folders.
      ...['Pre-Invoke', 'Post-Invoke', 'Post-Invoke-Success'].map((hook) => `#clear APT::Update::${hook};`),
    ];
    await writeFile(join(work, 'apt.conf'), `${settings.join('\n')}\n`);
    const apt = (...args: string[]): Promise<string> =>
      output('apt-get', ['--config-file', join(work, 'apt.conf'), '--quiet', ...args], { cwd: debs });
    await apt('update');
    const plan = await apt('install', '--simulate', '--reinstall', '--no-install-recommends', ...packages);
    await apt('download', ...(plan.match(/(?<=^Inst )\S+/gm) ?? []));
    for (const deb of await readdir(debs)) await output('dpkg-deb', ['--extract', join(debs, deb), draft]);
    // A program such as mount would otherwise run as whoever unpacked it.
    await output('chmod', ['-R', 'ug-s', draft]);
    await rename(draft, folder).catch((error: unknown) => {
      // Another run may have been faster.
      if (!existsSync(folder)) throw error;
    });
  } finally {
    await rm(work, { recursive: true });
  }
}
