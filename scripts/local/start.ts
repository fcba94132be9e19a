import { once } from 'node:events';
import { basename, dirname, extname } from 'node:path';
import { Command } from 'commander';
import { messageOf } from '../../core/contract/failure';
import { formatEvent } from '../../core/cloudformation/stack/format';
import {
  type ParameterValues,
  parseAssignments,
  requireParameters,
} from '../../core/cloudformation/template/parameters';
import type { TemplateSource } from '../../core/cloudformation/template/template';
import { type LocalCloud, startLocalCloud } from './cloud';
import { OtherClouds } from './clouds/other-clouds';
import { startOperators } from './operators';
import { createLocalStack } from './stack';
import { DEFAULT_CLUSTER, furnishAccount, localParameters } from './start-account';
import { LiveObjects } from './start-objects';
import { chartFolder, uploadableTemplate } from './start-template';

interface Flags {
  readonly chart?: string[];
  readonly keep?: boolean;
  readonly parameter?: string[];
  readonly value?: string[];
}

interface Run {
  readonly source: TemplateSource;
  readonly parameters: ParameterValues;
  readonly values: ParameterValues;
  readonly charts: readonly string[];
  readonly keep?: boolean;
  readonly interrupted: AbortSignal;
}

async function start(template: string, { keep, chart = [], parameter = [], value = [] }: Flags): Promise<boolean> {
  const source = uploadableTemplate(template);
  const parametersWith = (furnished?: ParameterValues): ParameterValues =>
    requireParameters(source, { ...localParameters(source, furnished), ...parseAssignments(parameter) });
  // Here, so that a mistake shows before anything starts.
  const { ClusterName } = parametersWith();
  const values = parseAssignments(value);
  const charts = chart.map(chartFolder);

  const interruption = new AbortController();
  // Not `once`: a terminal and npm may each send the signal for one Ctrl-C.
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => interruption.abort());

  console.log('Starting etcd, kube-apiserver, kube-controller-manager and the AWS stand-ins on loopback.');
  const cloud = await startLocalCloud();
  const operators = startOperators(cloud);
  const otherClouds = new OtherClouds(cloud);
  try {
    await otherClouds.start(cloud.charts.sites);
    const TokenSecretArn = cloud.secrets.put('digitalocean', otherClouds.doks.token);
    cloud.eks.addCluster(ClusterName || DEFAULT_CLUSTER);
    const parameters = parametersWith({ ...(await furnishAccount(cloud)), TokenSecretArn });
    return await deployAndDelete(cloud, { source, parameters, values, charts, keep, interrupted: interruption.signal });
  } finally {
    operators.stop();
    await otherClouds.stop();
    await cloud.stop();
  }
}

async function deployAndDelete(cloud: LocalCloud, run: Run): Promise<boolean> {
  const { source, parameters, values, charts, keep, interrupted } = run;
  let abandoned = false;
  const stack = createLocalStack(cloud, {
    name: basename(source.file, extname(source.file)).replace(/[^A-Za-z0-9]+/g, '-'),
    values,
    charts,
    assets: dirname(source.file),
    onEvent: (event) => abandoned || console.log(formatEvent(event)),
  });
  const objects = new LiveObjects(cloud);
  await objects.markStart();

  console.log(`\nDeploying ${source.file}`);
  // A failed stack that is kept shows what went wrong only if it is not rolled back.
  const deployment = stack.deploy(source, { parameters, disableRollback: keep });
  const created = await Promise.race([deployment, aborted(interrupted)]);
  if (!created) {
    // Stopping the cloud fails whatever is still running, which is no news.
    abandoned = true;
    console.error('\nInterrupted. The local cloud is being removed with all that is in it.');
    return false;
  }

  if (created.succeeded || keep) console.log(`\nLive objects\n${(await objects.describe()).trimEnd()}`);
  const outputs = Object.entries(stack.state.outputs).map(([name, text]) => `${name} = ${text}`);
  if (outputs.length > 0) console.log(`\nOutputs\n${outputs.join('\n')}`);
  if (keep) {
    console.log(
      `\nThe stack stays up until Ctrl-C. To look around:\nexport KUBECONFIG=${cloud.controlPlane.kubeconfig}`,
    );
    await aborted(interrupted);
  }

  console.log('\nDeleting the stack');
  const deleted = await stack.delete();
  const [cause] = [...created.failures, ...deleted.failures];
  if (cause) console.error(`\n${cause.logicalId} failed: ${cause.reason}`);
  return created.succeeded && deleted.succeeded;
}

async function aborted(signal: AbortSignal): Promise<undefined> {
  if (!signal.aborted) await once(signal, 'abort');
}

const collect = (item: string, earlier: string[] = []): string[] => [...earlier, item];

new Command('npm start --')
  .description('Deploys a template to a local Kubernetes control plane, shows what it made, and deletes it.')
  .argument('[template]', 'a path, or the name of a file in templates/', 'nginx')
  .option('--keep', 'leave the stack up until Ctrl-C, and print a kubeconfig path')
  .option('--parameter <KEY=VALUE>', 'a template parameter (repeatable)', collect)
  .option('--value <NAME=VALUE>', 'a value from outside the stack, such as import:NAME (repeatable)', collect)
  .option('--chart <FOLDER>', 'a chart to serve in place of the published one of its name (repeatable)', collect)
  .action(async (template: string, flags: Flags) => {
    process.exitCode = (await start(template, flags)) ? 0 : 1;
  })
  .parseAsync()
  .catch((error: unknown) => {
    console.error(messageOf(error));
    process.exitCode = 1;
  });
