import { cpus, loadavg } from 'node:os';
import { resolve } from 'node:path';
import { Argument, InvalidArgumentError, program } from 'commander';
import { messageOf } from '../../core/contract/failure';
import { startLocalCloud } from '../local/cloud';
import { FaultProxy } from '../local/network/fault-proxy';
import { output } from '../tools/run';
import { toolPath } from '../tools/tools';
import { cdkHandler, installCdkHandler } from './cdk-handler';
import { commandLine } from './command-line';
import { CREATE, type Target } from './contender';
import { ours } from './provider';
import { race } from './race';
import { TABLES } from './tables';
import { nginx } from './workloads';

// A build without the snapshot compiles Node's own modules at every start.
const DESCRIBE_NODE =
  "`Node ${process.version}, ${process.config.variables.node_use_node_snapshot ? 'with' : 'without'} a start-up snapshot.`";

const row = (cells: readonly string[]): void => console.log(`| ${cells.join(' | ')} |`);

/** Fills the disk cache, Python's compiled files, kubectl's cache and the state namespace. */
async function warmUp(target: Target, withRivals: boolean): Promise<void> {
  const contenders = [ours, commandLine('', { cached: true }), ...(withRivals ? [cdkHandler] : [])];
  await race({ target, workload: nginx, contenders, steps: [CREATE], rounds: 1 });
}

async function bench(names: string[], options: { rounds?: number; node?: string }): Promise<void> {
  const tables = Object.entries(TABLES).flatMap(([name, table]) =>
    !names.length || names.includes(name) ? table : [],
  );
  const withRivals = tables.some(({ columns }) => columns.includes(cdkHandler.name));
  if (withRivals) await installCdkHandler();
  const node = options.node ?? toolPath('node');
  console.log((await output(node, ['--print', DESCRIBE_NODE])).trim());
  console.log(`${cpus().length} cores of ${cpus()[0]?.model}, load ${loadavg()[0]?.toFixed(1)} at the start.`);

  const cloud = await startLocalCloud();
  const proxy = await FaultProxy.start(cloud.controlPlane);
  try {
    const roleArn = cloud.iam.createRole('provider').arn;
    const reach = (clusterName: string, url: string): Target => {
      cloud.eks.addCluster(clusterName, { endpoint: url }).grant(roleArn);
      return { cloud, clusterName, url, roleArn, node };
    };
    const targets = {
      direct: reach('direct', cloud.controlPlane.url),
      proxied: { ...reach('proxied', proxy.url), proxy },
    };
    await warmUp(targets.direct, withRivals);
    for (const table of tables) {
      const rounds = options.rounds ?? table.rounds;
      console.log(`\n### ${table.title}\n\n${rounds > 1 ? `Medians of ${rounds} rounds` : 'One round'}.\n`);
      row(table.columns);
      row(table.columns.map(() => '---'));
      for await (const cells of table.rows({ ...targets, rounds })) row(cells);
    }
  } finally {
    await proxy.stop();
    await cloud.stop();
  }
}

function positiveInteger(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('Give a whole number of 1 or more.');
  return Number(text);
}

program
  .name('npm run bench --')
  .description(
    "Times the built function against aws-cdk-lib's kubectl handler and kubectl, and prints Markdown tables.",
  )
  .addArgument(new Argument('[tables...]', 'which to measure, by default all').choices(Object.keys(TABLES)))
  .option('--rounds <number>', 'how often to measure each figure', positiveInteger)
  .option('--node <path>', 'the Node to run the function on, by default the pinned Node 24', (path) => resolve(path))
  .action(bench)
  .parseAsync()
  .catch((error: unknown) => program.error(messageOf(error)));
