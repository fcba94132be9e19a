import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { inlineFile } from '../../../core/packaging/inline-code';
import { PROJECT_ROOT } from '../../tools/tools';
import { bare } from '../bare';
import { cdkHandler } from '../cdk-handler';
import { commandLine } from '../command-line';
import { CREATE } from '../contender';
import { ours, provider } from '../provider';
import { race } from '../race';
import { compared, memory, ratio, type Table, time, whole } from '../table';
import { applications, configMaps, type Workload } from '../workloads';

const DELAY_MS = 10;

const kubectl = commandLine('kubectl');
const workloads = (): Workload[] => [...applications(), configMaps(500)];

export const create: Table = {
  title: 'Create, in a cold process',
  rounds: 15,
  columns: ['Objects', cdkHandler.name, ours.name, bare.name, 'Peak memory'],
  async *rows({ direct: target, rounds }) {
    for (const workload of workloads()) {
      const contenders = [cdkHandler, ours, bare];
      const [[rival, ...functions] = []] = await race({ target, workload, contenders, steps: [CREATE], rounds });
      const times = functions.map((sample) => `${time(sample)} (${ratio(rival?.ms, sample.ms)} as fast)`);
      yield [workload.name, time(rival!), ...times, memory(functions[0])];
    }
  },
};

export const kubectlTable: Table = {
  title: 'Create, cold, against the code as a template inlines it, and against kubectl',
  rounds: 3,
  columns: ['Objects', ours.name, 'inlined', 'kubectl', 'kubectl, cached'],
  async *rows({ direct: target, rounds }) {
    const inlined = provider('inlined', inlineFile(join(PROJECT_ROOT, 'dist'), 'lambda'));
    const contenders = [ours, inlined, kubectl, commandLine('kubectl', { cached: true })];
    for (const workload of workloads()) {
      const [samples] = await race({ target, workload, contenders, steps: [CREATE], rounds });
      yield [workload.name, ...compared(samples)];
    }
  },
};

export const network: Table = {
  title: `Create, cold, with ${DELAY_MS} ms added to each request to the cluster`,
  rounds: 3,
  columns: ['Objects', ours.name, cdkHandler.name, kubectl.name, 'Requests', 'KB received'],
  async *rows({ proxied: target, rounds }) {
    target.proxy.reset(() => sleep(DELAY_MS));
    const contenders = [ours, cdkHandler, kubectl];
    for (const workload of workloads()) {
      const [samples = []] = await race({ target, workload, contenders, steps: [CREATE], rounds });
      const requests = samples.map((sample) => whole(sample.requests)).join(' / ');
      const received = samples.map((sample) => whole(sample.responseBytes / 1000)).join(' / ');
      yield [workload.name, ...compared(samples), requests, received];
    }
    target.proxy.reset();
  },
};
