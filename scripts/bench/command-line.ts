import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { output } from '../tools/run';
import { toolPath } from '../tools/tools';
import type { Contender, Target } from './contender';
import { CHART_VERSION, revised, type Workload } from './workloads';

/** A ready token, and an empty cache. */
function toolEnvironment({ cloud, url }: Target, { chart }: Workload, namespace: string): NodeJS.ProcessEnv {
  const { controlPlane, folder } = cloud;
  const KUBECONFIG = join(folder, `${namespace}.kubeconfig`);
  writeFileSync(KUBECONFIG, readFileSync(controlPlane.kubeconfig, 'utf8').replace(controlPlane.url, url));
  return { KUBECONFIG, HOME: mkdtempSync(join(folder, 'home-')), ...chart?.env };
}

function helmArguments({ name, repository }: NonNullable<Workload['chart']>, namespace: string): string[] {
  return ['install', 'bench', name, '--repo', repository, '--version', CHART_VERSION, '-n', namespace];
}

/** kubectl, or Helm for a chart. `cached` keeps what it downloads from one run to the next. */
export function commandLine(name: string, { cached = false } = {}): Contender {
  return {
    name,
    deploy(target, workload, namespace) {
      let revision = 0;
      return {
        async take({ type, warm }) {
          if (type === 'Update') revision++;
          const env = toolEnvironment(target, workload, namespace);
          if (cached || warm) env.HOME = target.cloud.folder;
          const stdin = JSON.stringify({
            apiVersion: 'v1',
            kind: 'List',
            items: revised(workload, namespace, revision),
          });
          const verb = type === 'Delete' ? ['delete'] : ['apply', '--server-side'];
          const [tool, args] = workload.chart
            ? [toolPath('helm'), helmArguments(workload.chart, namespace)]
            : [toolPath('kubectl'), [...verb, '-f', '-']];
          const started = performance.now();
          await output(tool, args, { env, stdin });
          return { ms: performance.now() - started };
        },
        stop: () => Promise.resolve(),
      };
    },
  };
}
