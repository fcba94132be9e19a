AWSTemplateFormatVersion: '2010-09-09'
Description: The cfn-kubernetes provider for an existing EKS cluster. Other stacks import its service token.

Metadata:
  AWS::CloudFormation::Interface:
    ParameterGroups:
      - Label: { default: Cluster }
        Parameters: [ClusterName]
      - Label: { default: Network (optional) }
        Parameters: [SubnetIds, SecurityGroupIds, HttpsProxy, NoProxy]
      - Label: { default: What the provider may read (optional) }
        Parameters: [SecretPrefix, ParameterPrefix, BucketPrefix, RepositoryPrefix, KeyArns, PermissionsBoundary]
      - Label: { default: Helm (optional) }
        Parameters: [HelmLayerArn, HelmMirror]
      - Label: { default: Drift repair (optional) }
        Parameters: [ReconcileSchedule]
      - Label: { default: Failures (optional) }
        Parameters: [ContainerLogs]
    ParameterLabels:
      ContainerLogs: { default: Container logs }
      ClusterName: { default: Cluster name }
      SubnetIds: { default: Subnets }
      SecurityGroupIds: { default: Security groups }
      HttpsProxy: { default: Proxy }
      NoProxy: { default: Hosts that bypass the proxy }
      SecretPrefix: { default: Secrets Manager prefix }
      ParameterPrefix: { default: Parameter Store prefix }
      BucketPrefix: { default: S3 bucket and prefix }
      RepositoryPrefix: { default: ECR repository prefix }
      KeyArns: { default: KMS keys }
      PermissionsBoundary: { default: Permissions boundary }
      HelmLayerArn: { default: Helm layer }
      HelmMirror: { default: Helm mirror }
      ReconcileSchedule: { default: Schedule }

Parameters:
  ClusterName:
    Type: String
    Description: >-
      An EKS cluster in this region, with the authentication mode API or API_AND_CONFIG_MAP.
      To use another cluster later, create another stack.
    AllowedPattern: '[0-9A-Za-z][A-Za-z0-9_-]{0,99}'
    ConstraintDescription: give the name of the cluster, not its ARN
  SubnetIds:
    Type: String
    Default: ''
    Description: >-
      For a cluster whose endpoint is private or restricted: private subnets of its VPC, with a NAT gateway,
      a proxy or VPC endpoints.
    AllowedPattern: '(subnet-[0-9a-f]+(,subnet-[0-9a-f]+)*)?'
    ConstraintDescription: give subnet ids, separated by commas and no spaces
  SecurityGroupIds:
    Type: String
    Default: ''
    Description: Needed with subnets. The cluster must admit these on port 443, as it does its own security group.
    AllowedPattern: '(sg-[0-9a-f]+(,sg-[0-9a-f]+){0,4})?'
    ConstraintDescription: give up to five security group ids, separated by commas and no spaces
  HttpsProxy:
    Type: String
    Default: ''
    NoEcho: true
    Description: Such as http://proxy.internal:3128. Whoever can read the function's settings can read this.
    AllowedPattern: '(https?://\S+)?'
    ConstraintDescription: give an http:// or https:// URL
  NoProxy:
    Type: String
    Default: ''
    Description: Such as .eks.amazonaws.com,.internal
    AllowedPattern: '[^\s/]*'
    ConstraintDescription: give host names, .suffixes or addresses, separated by commas, with no spaces or CIDR ranges
  SecretPrefix:
    Type: String
    Default: ''
    Description: Secrets whose names begin with this, such as shop/
    AllowedPattern: '[\w/+=.@!-]*'
    ConstraintDescription: give the start of a name, not an ARN or a wildcard
  ParameterPrefix:
    Type: String
    Default: ''
    Description: Parameters whose names begin with this, such as /shop/
    AllowedPattern: '(/[\w/.-]*)?'
    ConstraintDescription: give the start of a path, beginning with /
  BucketPrefix:
    Type: String
    Default: ''
    Description: Manifests and charts under this, such as my-bucket/ or my-bucket/releases/
    # Without the slash, the prefix would also match anyone's bucket of a longer name.
    AllowedPattern: '([a-z0-9][a-z0-9.-]{2,62}/[\w/.=+@-]*)?'
    ConstraintDescription: give a bucket's name, a slash, and optionally the start of a key
  RepositoryPrefix:
    Type: String
    Default: ''
    Description: Charts in this account's and region's repositories whose names begin with this, such as charts/
    AllowedPattern: '[a-z0-9/._-]*'
    ConstraintDescription: give the start of a repository's name, without the registry
  KeyArns:
    Type: String
    Default: ''
    Description: Keys of your own that encrypt those secrets, parameters or objects.
    AllowedPattern: '(arn:[a-z-]+:kms:[a-z0-9-]+:\d{12}:key/[\w-]+(,arn:[a-z-]+:kms:[a-z0-9-]+:\d{12}:key/[\w-]+)*)?'
    ConstraintDescription: give key ARNs, not aliases, separated by commas and no spaces
  PermissionsBoundary:
    Type: String
    Default: ''
    Description: A policy that your organization requires as the boundary of every role.
    AllowedPattern: '(arn:[a-z-]+:iam::(\d{12}|aws):policy/\S+)?'
    ConstraintDescription: give the ARN of an IAM policy
  HelmLayerArn:
    Type: String
    Default: ''
    Description: A layer with Helm 4 for x86-64 at /opt/helm/helm. Without one, Helm is downloaded when first needed.
    AllowedPattern: '(arn:[a-z-]+:lambda:[a-z0-9-]+:\d{12}:layer:[\w-]+:\d+)?'
    ConstraintDescription: give the ARN of a layer version
  HelmMirror:
    Type: String
    Default: ''
    Description: A folder that holds Helm's official archive, to download from instead of get.helm.sh.
    AllowedPattern: '((https|s3)://[^\s*?$]*[^\s*?$/])?'
    ConstraintDescription: give an https:// or s3:// URL with no slash at its end
  ReconcileSchedule:
    Type: String
    Default: ''
    Description: How often to repair resources that set Reconcile, such as rate(15 minutes).
    AllowedPattern: '(rate\((1 (minute|hour|day)|([2-9]|[1-9]\d+) (minutes|hours|days))\)|cron\(\S+( \S+){5}\))?'
    ConstraintDescription: give an EventBridge schedule, such as rate(1 hour) or rate(15 minutes)
  ContainerLogs:
    Type: String
    Default: ''
    Description: >-
      Where a failing container's last lines go. Empty is the function's log only, true adds the stack's events, and
      false reads none.
    AllowedValues: ['', 'true', 'false']

Rules:
  SubnetsNeedSecurityGroups:
    RuleCondition: !Not [!Equals [!Ref SubnetIds, '']]
    Assertions:
      - Assert: !Not [!Equals [!Ref SecurityGroupIds, '']]
        AssertDescription: Give security groups along with the subnets.
  SecurityGroupsNeedSubnets:
    RuleCondition: !Not [!Equals [!Ref SecurityGroupIds, '']]
    Assertions:
      - Assert: !Not [!Equals [!Ref SubnetIds, '']]
        AssertDescription: Give subnets along with the security groups.

Conditions:
  InVpc: !And [!Not [!Equals [!Ref SubnetIds, '']], !Not [!Equals [!Ref SecurityGroupIds, '']]]
  HasProxy: !Not [!Equals [!Ref HttpsProxy, '']]
  ReadsSecrets: !Not [!Equals [!Ref SecretPrefix, '']]
  ReadsParameters: !Not [!Equals [!Ref ParameterPrefix, '']]
  ReadsBucket: !Not [!Equals [!Ref BucketPrefix, '']]
  ReadsRepositories: !Not [!Equals [!Ref RepositoryPrefix, '']]
  HasKeys: !Not [!Equals [!Ref KeyArns, '']]
  HasBoundary: !Not [!Equals [!Ref PermissionsBoundary, '']]
  HasLayer: !Not [!Equals [!Ref HelmLayerArn, '']]
  HasMirror: !Not [!Equals [!Ref HelmMirror, '']]
  MirrorIsInS3: !Equals [!Select [0, !Split [':', !Ref HelmMirror]], s3]
  ReadsObjects: !Or [!Condition ReadsBucket, !Condition MirrorIsInS3]
  SetsContainerLogs: !Not [!Equals [!Ref ContainerLogs, '']]
  Reconciles: !Not [!Equals [!Ref ReconcileSchedule, '']]

Resources:
  Provider:
    Type: CfnKubernetes::Provider
    Properties:
      ClusterName: !Ref ClusterName
      VpcConfig: !If
        - InVpc
        - SubnetIds: !Split [',', !Ref SubnetIds]
          SecurityGroupIds: !Split [',', !Ref SecurityGroupIds]
        - !Ref AWS::NoValue
      Environment:
        HTTPS_PROXY: !If [HasProxy, !Ref HttpsProxy, !Ref AWS::NoValue]
        NO_PROXY: !If [HasProxy, !Ref NoProxy, !Ref AWS::NoValue]
        HELM_MIRROR: !If [HasMirror, !Ref HelmMirror, !Ref AWS::NoValue]
        CONTAINER_LOGS: !If [SetsContainerLogs, !Ref ContainerLogs, !Ref AWS::NoValue]
      Layers: !If [HasLayer, [!Ref HelmLayerArn], !Ref AWS::NoValue]
      SecretArns: !If
        - ReadsSecrets
        - [!Sub 'arn:${AWS::Partition}:secretsmanager:${AWS::Region}:${AWS::AccountId}:secret:${SecretPrefix}*']
        - !Ref AWS::NoValue
      ParameterArns: !If
        - ReadsParameters
        - [!Sub 'arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter${ParameterPrefix}*']
        - !Ref AWS::NoValue
      ObjectArns: !If
        - ReadsObjects
        - - !If [ReadsBucket, !Sub 'arn:${AWS::Partition}:s3:::${BucketPrefix}*', !Ref AWS::NoValue]
          - !If
            - MirrorIsInS3
            - !Sub
              - arn:${AWS::Partition}:s3:::${Folder}/helm-*
              - Folder: !Join ['', !Split ['s3://', !Ref HelmMirror]]
            - !Ref AWS::NoValue
        - !Ref AWS::NoValue
      RepositoryArns: !If
        - ReadsRepositories
        - [!Sub 'arn:${AWS::Partition}:ecr:${AWS::Region}:${AWS::AccountId}:repository/${RepositoryPrefix}*']
        - !Ref AWS::NoValue
      KeyArns: !If [HasKeys, !Split [',', !Ref KeyArns], !Ref AWS::NoValue]
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundary, !Ref AWS::NoValue]
      ReconcileSchedule: !If [Reconciles, !Ref ReconcileSchedule, !Ref AWS::NoValue]

Outputs:
  ServiceToken:
    Description: The ServiceToken of Custom::Kubernetes and Custom::HelmRelease resources.
    Value: !GetAtt Provider.Arn
    Export:
      Name: !Sub ${AWS::StackName}-ServiceToken
  RoleName:
    Description: The provider's role, for a stack that lets it read something more.
    Value: !Ref ProviderRole
    Export:
      Name: !Sub ${AWS::StackName}-RoleName
  LogGroup:
    Description: Where the provider logs each change.
    Value: !Ref ProviderLogs
