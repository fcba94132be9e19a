import { Fn, Names, Stack } from 'aws-cdk-lib';
import * as iam from 'aws-cdk-lib/aws-iam';
import { Construct } from 'constructs';
import { PROVIDER_ACTIONS, type ProviderFeature } from '../../core/contract/provider';

const S3_URL = /^(\{"Fn::Sub":|\{"Fn::Join":\["",\[)?"s3:\/\//;

/**
 * A policy on the provider's role, kept in the stack that needs it. The role's own stack therefore never refers to
 * another stack's secrets or assets.
 */
export class Grants extends Construct {
  private policy?: iam.Policy;
  private readonly statements = new Map<ProviderFeature, iam.PolicyStatement>();

  constructor(
    scope: Construct,
    id: string,
    private readonly role: iam.IRole,
  ) {
    super(scope, id);
  }

  allow(feature: ProviderFeature, resource: string): void {
    const statement = this.statements.get(feature) ?? this.addStatement(feature);
    if (!statement.resources.includes(resource)) statement.addResources(resource);
  }

  /** Only an `s3://` URL needs a permission. An asset's URL is one token, with the scheme inside it. */
  allowDownload(url: string): void {
    const stack = Stack.of(this);
    if (!S3_URL.test(JSON.stringify(stack.resolve(url)))) return;
    const path = url.startsWith('s3://') ? url.slice('s3://'.length) : Fn.select(1, Fn.split('s3://', url));
    this.allow('s3Objects', `arn:${stack.partition}:s3:::${path}`);
  }

  private addStatement(feature: ProviderFeature): iam.PolicyStatement {
    if (!this.policy) {
      // The default name is the logical id, which two stacks that share the role can both have.
      this.policy = new iam.Policy(this, 'Default', { policyName: Names.uniqueId(this).slice(-128) });
      this.role.attachInlinePolicy(this.policy);
    }
    const statement = new iam.PolicyStatement({ actions: [...PROVIDER_ACTIONS[feature]] });
    this.policy.addStatements(statement);
    this.statements.set(feature, statement);
    return statement;
  }
}
