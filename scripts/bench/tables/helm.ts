import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startFileServer } from '../../local/network/file-server';
import { output } from '../../tools/run';
import { toolPath } from '../../tools/tools';
import { cdkHandler } from '../cdk-handler';
import { commandLine } from '../command-line';
import { CREATE } from '../contender';
import { ours } from '../provider';
import { race } from '../race';
import { compared, memory, type Table } from '../table';
import { CHART_VERSION, nginx, NGINX_MANIFEST } from '../workloads';

const LARGE_INDEX_BYTES = 25e6;

const tool = commandLine('helm');

/** An index of one chart, with as many other charts before it as a large public repository has. */
function enlarged(index: string): string {
  const [, head = '', entry = ''] = /^([^]*?\nentries:\n) {2}nginx:\n([^]*?\n)(?=\S)/.exec(index) ?? [];
  const described = `${entry}    description: ${'A chart of no use. '.repeat(50)}\n`;
  const chart = (name: string): string =>
    `  ${name}:\n` +
    Array.from({ length: 200 }, (_, n) =>
      described.replaceAll('nginx', name).replaceAll(CHART_VERSION, `2.${n}.0`),
    ).join('');
  const count = Math.round(LARGE_INDEX_BYTES / chart('other-100').length);
  return head + Array.from({ length: count }, (_, n) => chart(`other-${n}`)).join('') + index.slice(head.length);
}

export const helm: Table = {
  title: 'One Helm install from a repository, cold, and how many times as long as helm it takes',
  rounds: 15,
  columns: ['Index', tool.name, ours.name, cdkHandler.name, "Node's peak memory"],
  async *rows({ direct: target, rounds }) {
    const folder = join(target.cloud.folder, 'nginx');
    mkdirSync(join(folder, 'templates'), { recursive: true });
    writeFileSync(join(folder, 'Chart.yaml'), `apiVersion: v2\nname: nginx\nversion: ${CHART_VERSION}\n`);
    writeFileSync(join(folder, 'templates/all.yaml'), NGINX_MANIFEST);
    await output(toolPath('helm'), ['package', '.'], { cwd: folder });
    await output(toolPath('helm'), ['repo', 'index', '.'], { cwd: folder });
    const index = readFileSync(join(folder, 'index.yaml'), 'utf8');
    const archive = `nginx-${CHART_VERSION}.tgz`;
    const server = await startFileServer(target.cloud.controlPlane.tls);
    try {
      server.put(`/${archive}`, readFileSync(join(folder, archive)));
      const workload = { ...nginx, chart: { repository: server.url, name: 'nginx', env: server.env } };
      for (const [name, text, times] of [
        ['One chart', () => index, rounds],
        [`${LARGE_INDEX_BYTES / 1e6} MB, one round`, () => enlarged(index), 1],
      ] as const) {
        server.put('/index.yaml', Buffer.from(text()));
        const contenders = [tool, ours, cdkHandler];
        const [samples = []] = await race({ target, workload, contenders, steps: [CREATE], rounds: times });
        yield [name, ...compared(samples), memory(samples[1])];
      }
    } finally {
      await server.stop();
    }
  },
};
