import { cdkHandler } from '../cdk-handler';
import { commandLine } from '../command-line';
import { CREATE, DELETE, type Step, UPDATE } from '../contender';
import { ours } from '../provider';
import { race } from '../race';
import { compared, type Table } from '../table';
import { applications } from '../workloads';

const contenders = [ours, cdkHandler, commandLine('kubectl')];
const steps: Step[] = [CREATE, UPDATE, { ...UPDATE, warm: true }, DELETE];

export const change: Table = {
  title: 'Update and Delete',
  rounds: 3,
  columns: ['Objects', 'Event', ...contenders.map(({ name }) => name)],
  async *rows({ direct: target, rounds }) {
    for (const workload of applications()) {
      const results = await race({ target, workload, contenders, steps, rounds });
      for (const [n, { type, warm }] of steps.entries()) {
        if (n > 0) yield [workload.name, `${type}, ${warm ? 'warm' : 'cold'}`, ...compared(results[n])];
      }
    }
  },
};
