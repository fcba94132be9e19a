import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { parseManifest } from '../../core/objects/parse';
import { startFileServer } from '../local/network/file-server';
import { inlineCode } from '../../core/packaging/inline-code';
import { output } from '../tools/run';
import { PROJECT_ROOT, toolPath } from '../tools/tools';
import { cdkHandler } from './cdk-handler';
import { commandLine } from './command-line';
import type { Sample, Step, Target } from './contender';
import { profile } from './profile';
import { provider } from './provider';
import { race, type Race } from './race';
import { applications, CHART_VERSION, configMaps, corpusText, nginx, NGINX_MANIFEST } from './workloads';

export interface Setting {
  readonly direct: Target;
  readonly proxied: Required<Race['target']>;
  readonly rounds: number;
}

export interface Table {
  readonly title: string;
  /** Unless the command line gives a number. */
  readonly rounds: number;
  readonly columns: readonly string[];
  rows(setting: Setting): AsyncGenerator<string[]>;
}

const BUNDLE = join(PROJECT_ROOT, 'dist/lambda/index.js');
const DELAY_MS = 10;
const CREATE: Step = { type: 'Create' };
const DELETE: Step = { type: 'Delete' };

const ours = provider('cfn-kubernetes', BUNDLE);
const kubectl = commandLine('kubectl');
const RIVALS = [ours, cdkHandler, kubectl];
const RIVAL_NAMES = RIVALS.map(({ name }) => name);

const whole = (value: number): string => Math.round(value).toLocaleString('en-US');
const time = ({ ms }: Sample): string => `${whole(ms)} ms`;
const memory = (sample?: Sample): string => `${whole((sample?.peakBytes ?? NaN) / 1e6)} MB`;

/** The first is ours. Each other time is followed by its ratio to that. */
function compared(samples: readonly Sample[] = []): string[] {
  return samples.map((sample, n) =>
    n === 0 ? time(sample) : `${time(sample)} (${(sample.ms / samples[0]!.ms).toFixed(2)}x)`,
  );
}

/** Fills the disk cache, Python's compiled files, kubectl's cache and the state namespace. */
export async function warmUp(target: Target, withRivals: boolean): Promise<void> {
  const contenders = [ours, ...(withRivals ? [cdkHandler, commandLine('', { cached: true })] : [])];
  await race({ target, workload: nginx, contenders, steps: [CREATE], rounds: 1 });
}

const create: Table = {
  title: 'Create, in a cold process',
  rounds: 3,
  columns: ['Objects', ours.name, 'inlined', cdkHandler.name, 'kubectl', 'kubectl, cached', 'Peak memory'],
  async *rows({ direct: target, rounds }) {
    const code = join(target.cloud.folder, 'inlined.js');
    writeFileSync(code, inlineCode(readFileSync(BUNDLE)).text);
    const contenders = [ours, provider('inlined', code), cdkHandler, kubectl, commandLine('kubectl', { cached: true })];
    for (const workload of [...applications(), configMaps(500)]) {
      const [samples = []] = await race({ target, workload, contenders, steps: [CREATE], rounds });
      yield [workload.name, ...compared(samples), memory(samples[0])];
    }
  },
};

const change: Table = {
  title: 'Update and Delete',
  rounds: 3,
  columns: ['Objects', 'Event', ...RIVAL_NAMES],
  async *rows({ direct: target, rounds }) {
    const steps: Step[] = [CREATE, { type: 'Update' }, { type: 'Update', warm: true }, DELETE];
    for (const workload of applications()) {
      const results = await race({ target, workload, contenders: RIVALS, steps, rounds });
      for (const [n, { type, warm }] of steps.entries()) {
        if (n > 0) yield [workload.name, `${type}, ${warm ? 'warm' : 'cold'}`, ...compared(results[n])];
      }
    }
  },
};

const network: Table = {
  title: `Create, cold, with ${DELAY_MS} ms added to each request to the cluster`,
  rounds: 3,
  columns: ['Objects', ...RIVAL_NAMES, 'Requests', 'KB received'],
  async *rows({ proxied: target, rounds }) {
    target.proxy.reset(() => sleep(DELAY_MS));
    for (const workload of [...applications(), configMaps(500)]) {
      const [samples = []] = await race({ target, workload, contenders: RIVALS, steps: [CREATE], rounds });
      const requests = samples.map((sample) => whole(sample.requests)).join(' / ');
      const received = samples.map((sample) => whole(sample.responseBytes / 1000)).join(' / ');
      yield [workload.name, ...compared(samples), requests, received];
    }
  },
};

const helm: Table = {
  title: 'One Helm install, cold',
  rounds: 3,
  columns: ['Chart', ours.name, cdkHandler.name, 'helm'],
  async *rows({ direct: target, rounds }) {
    const folder = join(target.cloud.folder, 'nginx');
    mkdirSync(join(folder, 'templates'), { recursive: true });
    writeFileSync(join(folder, 'Chart.yaml'), `apiVersion: v2\nname: nginx\nversion: ${CHART_VERSION}\n`);
    writeFileSync(join(folder, 'templates/all.yaml'), NGINX_MANIFEST);
    await output(toolPath('helm'), ['package', '.'], { cwd: folder });
    await output(toolPath('helm'), ['repo', 'index', '.'], { cwd: folder });
    const server = await startFileServer(target.cloud.controlPlane.tls);
    try {
      for (const file of ['index.yaml', `nginx-${CHART_VERSION}.tgz`])
        server.put(`/${file}`, readFileSync(join(folder, file)));
      const workload = { ...nginx, chart: { repository: server.url, name: 'nginx', env: server.env } };
      const [samples] = await race({ target, workload, contenders: RIVALS, steps: [CREATE], rounds });
      yield [workload.name, ...compared(samples)];
    } finally {
      await server.stop();
    }
  },
};

const scale: Table = {
  title: 'Growth with the number of objects',
  rounds: 1,
  columns: ['Objects', 'Create', 'Delete', 'Create, per object', 'Peak memory'],
  async *rows({ direct: target, rounds }) {
    for (const count of [500, 5000]) {
      const workload = configMaps(count);
      const results = await race({ target, workload, contenders: [ours], steps: [CREATE, DELETE], rounds });
      const samples = results.flat();
      yield [workload.name, ...samples.map(time), `${(samples[0]!.ms / count).toFixed(2)} ms`, memory(samples[0])];
    }
  },
};

const large: Table = {
  title: 'Large manifests as one resource, from S3',
  rounds: 1,
  columns: ['Manifest', 'Objects', 'YAML', 'Create', 'Peak memory', 'Delete', 'Peak memory'],
  async *rows({ direct: target, rounds }) {
    for (const name of ['argo-cd', 'kube-prometheus']) {
      const text = corpusText(name);
      if (!text) continue;
      const workload = { name, objects: [], source: target.cloud.s3.put('bench', name, gzipSync(text)) };
      const results = await race({ target, workload, contenders: [ours], steps: [CREATE, DELETE], rounds });
      const figures = results.flat().flatMap((sample) => [time(sample), memory(sample)]);
      yield [name, whole(parseManifest(text).length), `${(text.length / 1e6).toFixed(1)} MB`, ...figures];
    }
  },
};

const startUp: Table = {
  title: 'Where a cold Create of nginx spends its time',
  rounds: 7,
  columns: ['Milestone', 'Reached after'],
  async *rows({ proxied, rounds }) {
    for (const [name, ms] of await profile(proxied, ours, rounds)) yield [name, time({ ms })];
  },
};

/** In the order in which they run. The large manifests come last, as their CRDs keep the API server busy. */
export const TABLES: Readonly<Record<string, Table>> = {
  create,
  change,
  network,
  profile: startUp,
  helm,
  scale,
  large,
};
