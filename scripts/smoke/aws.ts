import { Command, Option } from 'commander';
import { smokeNginx } from './nginx';
import { probe } from './probe/probe';
import { startRun } from './run';

const command = new Command('npm run smoke:aws --')
  .description("Deploys nginx.yaml to a real EKS cluster, checks it, and deletes it. Uses the SDK's credentials.")
  .option('--cluster <name>', 'an EKS cluster in AWS_REGION with a public endpoint, which you may read')
  .option('--bucket <name>', 'a bucket in that region, to hold the template for a moment')
  .addOption(
    new Option('--probe', 'instead, with no cluster: compare CloudFormation with its stand-in').conflicts([
      'cluster',
      'bucket',
    ]),
  )
  .parse();

const flags = command.opts<{ cluster?: string; bucket?: string; probe?: boolean }>();
const run = startRun(flags.probe ? 'probe' : 'smoke');
if (flags.probe) probe(run).catch(run.fail);
else if (flags.cluster && flags.bucket) smokeNginx(flags.cluster, flags.bucket, run).catch(run.fail);
else command.error('error: give --cluster and --bucket, or --probe');
