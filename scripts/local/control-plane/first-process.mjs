// The first process of the node's namespaces. When its input closes it ends, and the kernel ends all the others.
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import process from 'node:process';
import { createInterface } from 'node:readline';
import { pipeline } from 'node:stream';

const [folder, address] = process.argv.slice(2);
const run = (command, ...args) => execFileSync(command, args, { stdio: ['ignore', 'ignore', 'inherit'] });

/** All of the host is read-only in here, its cgroups too, except the cluster's own folder. */
function shieldHost() {
  const octal = (_, code) => String.fromCharCode(parseInt(code, 8));
  const lines = readFileSync('/proc/self/mounts', 'utf8').trim().split('\n');
  const writable = lines.map((line) => line.split(' ')).filter((columns) => columns[3].startsWith('rw'));
  run('mount', '--bind', folder, folder);
  for (const point of new Set(writable.map((columns) => columns[1].replace(/\\(\d{3})/g, octal)))) {
    if (!/^\/proc(\/|$)/.test(point)) run('mount', '-o', 'remount,bind,ro', point);
  }
  // The kubelet, containerd and the network plugins have fixed paths in these.
  for (const point of ['/run', '/var/lib', '/var/log']) run('mount', '-t', 'tmpfs', 'tmpfs', point);
}

/** The default route ends at a bridge with nothing on it. Service addresses need one to be rewritten. */
function makeNetwork() {
  run('ip', 'link', 'set', 'lo', 'up');
  run('ip', 'link', 'add', 'eth0', 'up', 'type', 'bridge');
  run('ip', 'address', 'add', `${address}/24`, 'dev', 'eth0');
  run('ip', 'route', 'add', 'default', 'dev', 'eth0');
  writeFileSync('/proc/sys/net/ipv4/ip_forward', '1');
}

shieldHost();
makeNetwork();
process.stdout.write('ready\n');

// Each line asks for one end of a passage to the outside: what to listen on, and what to connect that to.
for await (const line of createInterface({ input: process.stdin })) {
  const [from, to] = JSON.parse(line);
  const relay = (socket) => pipeline(socket, connect({ ...to, allowHalfOpen: true }), socket, () => undefined);
  createServer({ allowHalfOpen: true }, relay).listen(from, () => process.stdout.write('listening\n'));
}
process.exit();
