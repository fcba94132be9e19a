import { mkdtempSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { App, Stack } from 'aws-cdk-lib';
import { readTemplate } from '../../core/cloudformation/template/read';
import { localStack, type TestStackOptions } from './stack';
import type { World } from './world';

/** A local stack that deploys what a `cdk.out` folder holds, file assets first, as `cdk deploy` does. */
export function cdkStack(world: World, stackId: string, options: TestStackOptions = {}) {
  const { id: account, region } = world.cloud.account;
  const outdir = mkdtempSync(join(world.cloud.folder, 'cdk-out-'));
  const values = { 'ssm:/cdk-bootstrap/hnb659fds/version': '30', ...options.values };
  const stack = localStack(world, { Resources: {} }, { ...options, values, assets: outdir });

  function deploySynthesized(parameters = {}) {
    const { files } = JSON.parse(readFileSync(join(outdir, `${stackId}.assets.json`), 'utf8'));
    for (const { source, destinations } of Object.values(files)) {
      const path = join(outdir, source.path);
      if (statSync(path).isDirectory()) continue;
      for (const { objectKey } of Object.values(destinations)) {
        world.cloud.s3.put(`cdk-hnb659fds-assets-${account}-${region}`, objectKey, readFileSync(path));
      }
    }
    return stack.update(readTemplate(join(outdir, `${stackId}.template.json`)), { parameters });
  }

  function synth(define: (stack: Stack) => void) {
    // The CDK's own template checks take seconds to start. The example app's long test runs them.
    process.env.CDK_VALIDATION = 'false';
    const app = new App({ outdir });
    define(new Stack(app, stackId));
    app.synth();
  }

  function deploy(define: (stack: Stack) => void, parameters = {}) {
    synth(define);
    return deploySynthesized(parameters);
  }

  return { stack, outdir, synth, deploy, deploySynthesized };
}

export const SUCCEEDED = { succeeded: true, failures: [] };
