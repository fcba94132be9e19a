import { CREATE, DELETE, type Sample, UPDATE } from '../contender';
import { storeOtherClaims } from '../other-claims';
import { ours } from '../provider';
import { race } from '../race';
import { ratio, type Table, time, whole } from '../table';
import { nginx } from '../workloads';

const OTHERS = 2000;
const steps = [CREATE, UPDATE, DELETE];

export const claims: Table = {
  title: `What one event for nginx reads from the cluster, alone and beside ${whole(OTHERS)} other claims`,
  rounds: 1,
  columns: ['Event', 'Bytes alone', 'Bytes beside them', 'Ratio', 'Time alone', 'Time beside them'],
  async *rows({ proxied: target, rounds }) {
    const measure = async (before?: () => Promise<void>): Promise<Required<Sample>[]> =>
      (await race({ target, workload: nginx, contenders: [ours], steps, rounds, before })).flat();
    const alone = await measure();
    const beside = await measure(() => storeOtherClaims(target.cloud, OTHERS));
    for (const [n, { type }] of steps.entries()) {
      const samples = [alone[n]!, beside[n]!];
      const bytes = samples.map(({ responseBytes }) => responseBytes);
      yield [type, ...bytes.map(whole), ratio(bytes[1], bytes[0]), ...samples.map(time)];
    }
  },
};
