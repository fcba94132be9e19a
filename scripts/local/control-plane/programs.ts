import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { unpackDebian } from '../../tools/debian';
import { TOOLS_PREFIX } from '../../tools/tools';

const PACKAGES = [
  'containerd',
  'runc',
  'containernetworking-plugins',
  'nftables',
  'iproute2',
  'util-linux',
  'mount',
  'busybox-static',
  'nginx',
];

/** Raise the number when the list changes. */
export const DEBIAN_ROOT = join(TOOLS_PREFIX, 'real-node/1');

const inRoot = (...folders: string[]): string[] => folders.map((folder) => join(DEBIAN_ROOT, folder));
const BINARIES = inRoot('usr/bin', 'usr/sbin', 'bin', 'sbin');
const LIBRARIES = ['x86_64', 'aarch64'].flatMap((cpu) => inRoot(`usr/lib/${cpu}-linux-gnu`, `lib/${cpu}-linux-gnu`));

/** With these, the unpacked programs find each other and their libraries. */
export const DEBIAN_ENV = {
  PATH: [...BINARIES, '/usr/sbin', '/usr/bin', '/sbin', '/bin'].join(delimiter),
  LD_LIBRARY_PATH: LIBRARIES.join(delimiter),
};

export function installPrograms(): Promise<void> {
  if (!existsSync('/etc/debian_version'))
    throw new Error('its programs come from apt, which needs Debian or a relative');
  return unpackDebian(DEBIAN_ROOT, PACKAGES);
}

export function program(name: string): string {
  const path = BINARIES.map((folder) => join(folder, name)).find((one) => existsSync(one));
  if (!path) throw new Error(`${name} is not in ${DEBIAN_ROOT}. Remove that folder, and it is unpacked again.`);
  return path;
}
