import { bare } from '../bare';
import { type Contender, CREATE } from '../contender';
import { ours } from '../provider';
import { median, race, type Race } from '../race';
import { type Table, time } from '../table';
import { nginx } from '../workloads';

const MILESTONES = ['DescribeCluster', 'First request to the cluster', 'First object sent', 'Last request', 'Reply'];

/** When each milestone of a cold Create of nginx is reached, in milliseconds since the process was started. */
async function milestones(target: Race['target'], rounds: number): Promise<[string, number][]> {
  const { cloud, proxy } = target;
  const runs: number[][] = [];
  const watched: Contender = {
    name: ours.name,
    deploy(...where) {
      const deployment = ours.deploy(...where);
      async function take(): Promise<{ ms: number }> {
        const started = performance.now();
        const moments: number[] = [];
        const now = (): number => performance.now() - started;
        cloud.aws.onCall = () => void (moments[0] ??= now());
        proxy?.reset(({ method, path }) => {
          moments[1] ??= now();
          if (method === 'PATCH' && path.includes(where[2])) moments[2] ??= now();
          moments[3] = now();
        });
        const { ms } = await deployment.take(CREATE);
        runs.push([...moments, ms]);
        cloud.aws.onCall = undefined;
        proxy?.reset();
        return { ms };
      }
      return { ...deployment, take };
    },
  };
  const steps = [CREATE];
  await race({ target, workload: nginx, contenders: [watched], steps, rounds });

  const workload = { name: 'nothing', objects: [] };
  const [[floor] = []] = await race({ target, workload, contenders: [bare], steps, rounds });
  return [
    ['A function that only replies', floor?.ms ?? NaN],
    ...MILESTONES.map((name, n): [string, number] => [name, median(runs.map((moments) => moments[n] ?? NaN))]),
  ];
}

export const profile: Table = {
  title: 'Where a cold Create of nginx spends its time',
  rounds: 7,
  columns: ['Milestone', 'Reached after'],
  async *rows({ proxied, rounds }) {
    for (const [name, ms] of await milestones(proxied, rounds)) yield [name, time({ ms })];
  },
};
