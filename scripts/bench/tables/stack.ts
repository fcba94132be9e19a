import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { readTemplate } from '../../../core/cloudformation/template/read';
import { BOOTSTRAP_VALUES, publishAssets } from '../../local/cdk-assets';
import type { LocalCloud } from '../../local/cloud';
import type { Outcome } from '../../local/cloudformation/custom-resources';
import type { ResourceRequest } from '../../local/cloudformation/event';
import { createLocalStack } from '../../local/stack';
import { output } from '../../tools/run';
import { PROJECT_ROOT } from '../../tools/tools';
import { cdkHandler, HandlerProcess } from '../cdk-handler';
import { translate } from '../cdk-translation';
import type { Target } from '../contender';
import { ours } from '../provider';
import { clearClaims, median } from '../race';
import { compared, type Table } from '../table';

const STACK = 'Shop';
const SUCCESS = { status: 'SUCCESS', reason: '', physicalId: 'bench', data: {} } as Outcome;

/** Serves one deployment's custom resources. Like Lambda, it starts a process only when none is idle. */
interface Server {
  serve(request: ResourceRequest): Promise<Outcome>;
  stop(): Promise<unknown>;
}

function ownFunction({ cloud, node }: Target): Server {
  return {
    serve(request) {
      Object.assign(cloud.lambda.find(String(request.ResourceProperties.ServiceToken)).options, { node });
      return cloud.cloudFormation.deliver(request);
    },
    // It goes with the stack.
    stop: () => Promise.resolve(),
  };
}

function rivalFunction(target: Target): Server {
  const idle: HandlerProcess[] = [];
  return {
    async serve(request) {
      const { apply, values } = await translate(request, target.clusterName);
      const handler = idle.pop() ?? new HandlerProcess(target);
      await handler.send(apply);
      const data: Record<string, string> = {};
      for (const [name, event] of values) data[name] = (await handler.send(event))!.Data.Value;
      idle.push(handler);
      return { ...SUCCESS, data };
    },
    stop: () => Promise.all(idle.map((handler) => handler.stop())),
  };
}

/** From the first custom resource's request to the last one's answer, and how many there are. */
async function deploy(cloud: LocalCloud, outdir: string, server: Server): Promise<{ ms: number; resources: number }> {
  const spans: number[] = [];
  async function deliver(request: ResourceRequest): Promise<Outcome> {
    if (request.RequestType === 'Delete') return { ...SUCCESS, physicalId: request.PhysicalResourceId };
    spans.push(performance.now());
    return server.serve(request).finally(() => spans.push(performance.now()));
  }
  const stack = createLocalStack(cloud, { name: STACK, assets: outdir, values: BOOTSTRAP_VALUES, deliver });
  const { failures } = await stack.deploy(readTemplate(join(outdir, `${STACK}.template.json`)));
  await server.stop();
  if (failures[0]) throw new Error(`The example failed: ${JSON.stringify(failures[0])}`);
  await stack.delete();
  await checkAndClear(cloud);
  return { ms: spans.at(-1)! - spans[0]!, resources: spans.length / 2 };
}

async function checkAndClear({ kube }: LocalCloud): Promise<void> {
  // The chart's object comes last, and has the Ingress's address in it.
  const last = await kube.get('batch/v1', 'CronJob', 'shop', 'probe');
  if (!JSON.stringify(last)?.includes('.elb.')) throw new Error('The example was not deployed to its end.');
  await kube.delete('v1', 'Namespace', undefined, 'shop');
  await kube.delete('storage.k8s.io/v1', 'StorageClass', undefined, 'ebs');
  await kube.delete('networking.k8s.io/v1', 'IngressClass', undefined, 'alb');
  await clearClaims(kube);
  while (await kube.get('v1', 'Namespace', undefined, 'shop')) await sleep(200);
}

export const stack: Table = {
  title: "A whole stack: the CDK example's Kubernetes resources, in their dependency order",
  rounds: 2,
  columns: ['Resources', ours.name, cdkHandler.name],
  async *rows({ direct: target, rounds }) {
    const { cloud } = target;
    const outdir = join(cloud.folder, 'cdk.out');
    // In a process of its own, as aws-cdk-lib would make this one slow to start others.
    const env = { ...process.env, CDK_OUTDIR: outdir, CDK_VALIDATION: 'false' };
    await output(process.execPath, ['--import', 'tsx', 'cdk/example/app.ts'], { cwd: PROJECT_ROOT, env });
    publishAssets(cloud, outdir, STACK);
    const times: number[][] = [[], []];
    let resources = 0;
    for (let round = 0; round < rounds; round++) {
      for (const [n, start] of [ownFunction, rivalFunction].entries()) {
        const run = await deploy(cloud, outdir, start(target));
        times[n]!.push(run.ms);
        resources = run.resources;
      }
    }
    yield [String(resources), ...compared(times.map((own) => ({ ms: median(own) })))];
  },
};
