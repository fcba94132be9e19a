import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { App, Stack } from 'aws-cdk-lib';
import { readTemplate } from '../../core/cloudformation/template/read';
import { BOOTSTRAP_VALUES, publishAssets } from '../../scripts/local/cdk-assets';
import { credentialsEnv } from '../../scripts/local/aws/iam';
import { localStack, type TestStackOptions } from './stack';
import type { World } from './world';

/** A local stack that deploys what a `cdk.out` folder holds, file assets first, as `cdk deploy` does. */
export function cdkStack(world: World, stackId: string, options: TestStackOptions = {}) {
  const outdir = mkdtempSync(join(world.cloud.folder, 'cdk-out-'));
  const values = { ...BOOTSTRAP_VALUES, ...options.values };
  const stack = localStack(world, { Resources: {} }, { ...options, values, assets: outdir });

  function deploySynthesized(parameters = {}) {
    publishAssets(world.cloud, outdir, stackId);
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

/** For the `cdk` command, which then talks to the stand-ins alone. */
export function cdkEnvironment(world: World) {
  const { iam, aws, account, folder } = world.cloud;
  return {
    PATH: process.env.PATH,
    HOME: folder,
    CDK_DISABLE_CLI_TELEMETRY: 'true',
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_ENDPOINT_URL: aws.url,
    AWS_REGION: account.region,
    ...credentialsEnv(iam.startSession(world.roleArn, 'cdk')),
  };
}

export const SUCCEEDED = { succeeded: true, failures: [] };
