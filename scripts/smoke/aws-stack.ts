import { setTimeout as sleep } from 'node:timers/promises';
import { CloudFormation } from '@aws-sdk/client-cloudformation';
import { S3 } from '@aws-sdk/client-s3';
import { Failure } from '../../core/contract/failure';

const POLL_MS = 5000;

/** One stack in a real account, by the SDK's own credentials and region. It is addressed by id, never by name. */
export class AwsStack {
  private readonly cloudFormation = new CloudFormation();
  private readonly s3 = new S3();
  private readonly shown = new Set<unknown>();
  private id?: string;

  constructor(private readonly name: string) {}

  /** The API takes a template of this size only from a bucket. It is removed from there once it has been read. */
  async create(template: string, Bucket: string, parameters: Readonly<Record<string, string>>): Promise<void> {
    const Key = `${this.name}.yaml`;
    const { VersionId } = await this.s3.putObject({ Bucket, Key, Body: template });
    try {
      const { StackId } = await this.cloudFormation.createStack({
        StackName: this.name,
        TemplateURL: await this.urlOf(Bucket, Key),
        Parameters: Object.entries(parameters).map(([ParameterKey, ParameterValue]) => ({
          ParameterKey,
          ParameterValue,
        })),
        Capabilities: ['CAPABILITY_IAM'],
      });
      this.id = StackId;
    } finally {
      await this.s3.deleteObject({ Bucket, Key, VersionId });
    }
    await this.expect('CREATE_COMPLETE');
  }

  /** Does nothing unless `create` made a stack. */
  async delete(): Promise<void> {
    if (!this.id) return;
    await this.cloudFormation.deleteStack({ StackName: this.id });
    await this.expect('DELETE_COMPLETE', (status) => status.startsWith('DELETE_'));
  }

  private async urlOf(Bucket: string, key: string): Promise<string> {
    const { config } = this.s3;
    return new URL(key, withSlash(config.endpointProvider({ Bucket, Region: await config.region() }).url)).href;
  }

  /** Prints events until the stack is at rest. */
  private async expect(wanted: string, hasBegun: (status: string) => boolean = () => true): Promise<void> {
    for (;;) {
      const { Stacks: [stack] = [] } = await this.cloudFormation.describeStacks({ StackName: this.id });
      await this.printEvents();
      const status = stack?.StackStatus ?? '';
      if (status === wanted) return;
      if (hasBegun(status) && !status.endsWith('_IN_PROGRESS')) throw new Failure(`${this.name} ended in ${status}.`);
      await sleep(POLL_MS);
    }
  }

  private async printEvents(): Promise<void> {
    const { StackEvents = [] } = await this.cloudFormation.describeStackEvents({ StackName: this.id });
    for (const { EventId, ResourceStatus, LogicalResourceId, ResourceStatusReason = '' } of StackEvents.reverse()) {
      if (!this.shown.has(EventId))
        console.log(`${ResourceStatus} ${LogicalResourceId} ${ResourceStatusReason}`.trim());
      this.shown.add(EventId);
    }
  }
}

function withSlash({ href }: URL): string {
  return href.replace(/\/?$/, '/');
}
