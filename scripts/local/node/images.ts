import { createHash } from 'node:crypto';
import { chmod, copyFile, mkdir, readFile, symlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { create } from 'tar';
import { output } from '../../tools/run';
import { DEBIAN_ENV, program } from '../control-plane/programs';

export const PAUSE_IMAGE = 'local.invalid/pause:1';

const NGINX_CONF = `events {}
error_log stderr;
http {
  access_log off;
  include /etc/nginx/conf.d/*.conf;
}
`;

/** Both are at the paths of the official image, so that a pod can mount its own over them. */
const DEFAULT_SITE = 'server { listen 80; root /usr/share/nginx/html; }\n';
const DEFAULT_PAGE = '<h1>Welcome to nginx!</h1>\n';

interface Image {
  readonly name: string;
  readonly tags: readonly string[];
  readonly command: readonly string[];
  /** Adds to a file system that has BusyBox. */
  readonly add?: (root: string) => Promise<unknown>;
}

const official = (...names: string[]): string[] =>
  names.flatMap((name) => [`docker.io/library/${name}`, `public.ecr.aws/docker/library/${name}`]);

const IMAGES: readonly Image[] = [
  { name: 'pause', tags: [PAUSE_IMAGE], command: ['sh', '-c', 'trap exit TERM; sleep 2147483647 & wait'] },
  { name: 'busybox', tags: official('busybox:1'), command: ['sh'] },
  { name: 'nginx', tags: official('nginx:1.27'), command: ['nginx', '-g', 'daemon off;'], add: addNginx },
];

/** No registry is reached, so images are made of Debian's programs. Gives an archive for each. */
export function buildImages(folder: string): Promise<string[]> {
  return Promise.all(IMAGES.map((image) => build(join(folder, image.name), image)));
}

async function build(folder: string, { tags, command, add }: Image): Promise<string> {
  const root = join(folder, 'root');
  await addBusyBox(root);
  await add?.(root);
  await create({ file: join(folder, 'layer.tar'), cwd: root }, ['.']);
  const digest = createHash('sha256')
    .update(await readFile(join(folder, 'layer.tar')))
    .digest('hex');
  const config = {
    architecture: process.arch === 'x64' ? 'amd64' : process.arch,
    os: 'linux',
    config: { Cmd: command, Env: ['PATH=/bin'] },
    rootfs: { type: 'layers', diff_ids: [`sha256:${digest}`] },
  };
  await put(folder, 'config.json', JSON.stringify(config));
  await put(
    folder,
    'manifest.json',
    JSON.stringify([{ Config: 'config.json', RepoTags: tags, Layers: ['layer.tar'] }]),
  );
  await create({ file: `${folder}.tar`, cwd: folder }, ['manifest.json', 'config.json', 'layer.tar']);
  return `${folder}.tar`;
}

async function addBusyBox(root: string): Promise<void> {
  await copy(root, 'bin/busybox', program('busybox'));
  const applets = (await output(program('busybox'), ['--list'])).split('\n').filter((one) => one && one !== 'busybox');
  await Promise.all(applets.map((applet) => symlink('busybox', join(root, 'bin', applet))));
  await put(root, 'etc/passwd', 'root:x:0:0::/:/bin/sh\nnobody:x:65534:65534::/:/bin/sh\n');
  await put(root, 'etc/group', 'root:x:0:\nnogroup:x:65534:\n');
  await mkdir(join(root, 'tmp'));
  await chmod(join(root, 'tmp'), 0o1777);
}

async function addNginx(root: string): Promise<void> {
  await copy(root, 'bin/nginx', program('nginx'));
  const linked = await output('ldd', [program('nginx')], { env: DEBIAN_ENV });
  for (const [, name, path = ''] of linked.matchAll(/^\s*(?:(\S+) => )?(\/.+) \(0x/gm)) {
    // The loader has a fixed path, and finds the rest in /lib.
    await copy(root, name ? `lib/${name}` : path, path);
  }
  await put(root, 'etc/nginx/nginx.conf', NGINX_CONF);
  await put(root, 'etc/nginx/conf.d/default.conf', DEFAULT_SITE);
  await put(root, 'usr/share/nginx/html/index.html', DEFAULT_PAGE);
  for (const folder of ['run', 'var/lib/nginx', 'var/log/nginx']) await mkdir(join(root, folder), { recursive: true });
}

async function put(root: string, path: string, text: string): Promise<void> {
  await mkdir(dirname(join(root, path)), { recursive: true });
  await writeFile(join(root, path), text);
}

async function copy(root: string, path: string, source: string): Promise<void> {
  await mkdir(dirname(join(root, path)), { recursive: true });
  await copyFile(source, join(root, path));
}
