import { expectFindings } from './findings';

const SECRET = 'arn:aws:secretsmanager:eu-west-1:111122223333:secret';

test.concurrent("finds what the provider's role is not granted", () =>
  expectFindings(
    `
Parameters:
  Licence: {Type: String}
Resources:
  Files: {Type: AWS::S3::Bucket}
  Logs: {Type: AWS::S3::Bucket}
  Provider:
    Type: CfnKubernetes::Provider
    Properties:
      SecretArns:
        - !Sub arn:\${AWS::Partition}:secretsmanager:\${AWS::Region}:\${AWS::AccountId}:secret:db-??????
        - ${SECRET}:full-AbC123
        - ${SECRET}:bare
      ObjectArns: [!Sub '\${Files.Arn}/public/*']
      RepositoryArns: [arn:aws:ecr:eu-west-1:111122223333:repository/charts/*]
      Statements: [{Effect: Allow, Action: 'ssm:Get*', Resource: 'arn:aws:ssm:*:*:parameter/shop/*'}]
  App:
    Type: Custom::Kubernetes
    Properties:
      ServiceToken: !GetAtt Provider.Arn
      Secrets:
        D: {SecretId: db}
        E: {SecretId: full}
        F: {SecretId: db-password} # warning: SecretId is not granted: the role of Provider lacks secretsmanager:GetSecretValue on it. Add its ARN to SecretArns.
        G: {SecretId: !Sub 'shop/\${Licence}'} # warning: SecretArns
        H: {SecretId: bare} # warning: ends in "-" and six characters
        I: {Parameter: '/shop/key:3'}
        J: {Parameter: !Ref Licence}
        K: {Parameter: /bank/key} # warning: ParameterArns
      Objects:
        - name: a # note: is a download
          source: !Sub s3://\${Files}/public/a.yaml
        - name: b # note: is a download
          source: !Sub s3://\${Files}/private/a.yaml # warning: ObjectArns
        - name: c # note: is a download
          source: !Sub s3://\${Logs}/public/a.yaml # warning: ObjectArns
  Web:
    Type: Custom::HelmRelease
    Properties: {ServiceToken: !GetAtt Provider.Arn, Name: web, Chart: 'oci://111122223333.dkr.ecr.eu-west-1.amazonaws.com/charts/web:1'}
  Db:
    Type: Custom::HelmRelease
    Properties: {ServiceToken: !GetAtt Provider.Arn, Name: db, Chart: 'oci://111122223333.dkr.ecr.eu-west-1.amazonaws.com/db:1'} # warning: RepositoryArns
  Closed: {Type: CfnKubernetes::Provider, Properties: {Environment: {HELM_MIRROR: 's3://tools/helm'}}}
  Offline:
    Type: Custom::HelmRelease
    Properties: {ServiceToken: !GetAtt Closed.Arn, Name: offline, Chart: 'oci://registry.example/web:1'} # warning: Helm's archive at HELM_MIRROR is not granted
  Elsewhere:
    Type: Custom::Kubernetes
    Properties: {ServiceToken: !ImportValue provider, Secrets: {A: {SecretId: any}}, Objects: []}
`,
    {},
    '--strict',
  ),
);

test.concurrent("tells the template's own secrets and roles apart", () =>
  expectFindings(
    `
Parameters:
  Licence: {Type: String}
Resources:
  Password: {Type: AWS::SecretsManager::Secret}
  Other: {Type: AWS::SecretsManager::Secret}
  Role: {Type: AWS::IAM::Role}
  OtherRole: {Type: AWS::IAM::Role}
  ByRef: {Type: CfnKubernetes::Provider, Properties: {SecretArns: [!Ref Password], RoleArns: [!GetAtt Role.Arn]}}
  Forgetful:
    Type: Custom::Kubernetes
    Properties:
      ServiceToken: !GetAtt ByRef.Arn
      Cluster: {Name: prod, RoleArn: !GetAtt OtherRole.Arn} # warning: RoleArns
      Secrets:
        A: {SecretId: !Ref Password}
        B: {SecretId: !Ref Other} # warning: SecretArns
        C: {Parameter: !Ref Licence} # warning: ParameterArns
      Objects: []
`,
    {},
    '--strict',
  ),
);

describe('--strict passes a template that some values of its unknowns make correct', () => {
  const role = (arn) => `Cluster: {Name: prod, RoleArn: ${arn}}`;
  const secret = (id) => `Secrets: {A: {SecretId: ${id}}}`;
  const parameter = (name) => `Secrets: {A: {Parameter: ${name}}}`;
  const chart = (url) => `Chart: ${url}`;
  const inAccount = "!Sub 'arn:${AWS::Partition}:iam::${AWS::AccountId}:role/deploy'";
  const cases = {
    RoleByAttribute: ['RoleArns: [!GetAtt Role.Arn]', role('!GetAtt Role.Arn')],
    RoleBySub: [`RoleArns: [${inAccount}]`, role(inAccount)],
    RoleByParameter: ['RoleArns: [!Ref One]', role('!Ref One')],
    RoleByName: ["RoleArns: [!Sub 'arn:aws:iam::111122223333:role/${Role}']", role('!GetAtt Role.Arn')],
    RoleByWildcard: ["RoleArns: ['arn:aws:iam::*:role/team/*']", role('!ImportValue role')],
    RoleThatTrusts: ['MemorySize: 512', role('!GetAtt Trusting.Arn')],
    SecretByName: ['SecretArns: [!Ref Named]', secret('named')],
    SecretByTwoParameters: ['SecretArns: [!Ref One]', secret('!Ref Two')],
    SecretByImport: ['SecretArns: [!ImportValue arn]', secret('db')],
    SecretOfUnknownName: [`SecretArns: ['${SECRET}:db-??????']`, secret('!Ref One')],
    SecretByAttachment: ['SecretArns: [!Ref Named]', secret('!Ref Attachment')],
    SecretBySuffix: [`SecretArns: ['${SECRET}:*-AbC123']`, secret('db')],
    SecretByPartialArn: [`SecretArns: ['${SECRET}:db-AbC123']`, secret(`'${SECRET}:db'`)],
    SecretByFullArn: [`SecretArns: ['${SECRET}:db-??????']`, secret(`'${SECRET}:db-AbC123'`)],
    SecretByReference: [`SecretArns: ['${SECRET}:db-??????']`, secret("'{{resolve:ssm:name}}'")],
    SecretByTag: [`SecretArns: ['${SECRET}:\${aws:PrincipalTag/team}/*']`, secret('shop/db')],
    SecretByList: ['SecretArns: !Ref Many', secret('db')],
    SecretByCondition: [
      `SecretArns: [!If [Maybe, '${SECRET}:db-*', '${SECRET}:other-*']]`,
      secret('!If [Maybe, db, other]'),
    ],
    SecretByService: ["SecretArns: ['arn:aws:secretsmanager:*']", secret('a+b.c')],
    ParameterWithoutSlash: ["ParameterArns: ['arn:aws:ssm:*:*:parameter/key']", parameter("'key:label'")],
    ParameterByArn: [
      "ParameterArns: ['arn:aws:ssm:*:*:parameter/a/b']",
      parameter('arn:aws:ssm:eu-west-1:111122223333:parameter/a/b'),
    ],
    ParameterByRef: ["ParameterArns: [!Sub 'arn:aws:ssm:*:*:parameter${Setting}']", parameter('!Ref Setting')],
    ObjectByBucketName: ["ObjectArns: [!Sub 'arn:aws:s3:::${Files}/*']", chart("!Sub 's3://${Files}/a.tgz'")],
    ObjectByUnknownKey: ["ObjectArns: [!Sub '${Files.Arn}/a/*']", chart("!Sub 's3://${Files}/${One}'")],
    ObjectByLiteralName: ["ObjectArns: [!Sub '${Files.Arn}/*']", chart('s3://files/a.tgz')],
    Repository: ['RepositoryArns: [!GetAtt Charts.Arn]', chart("!Sub 'oci://${Charts.RepositoryUri}:1'")],
    HelmInLayer: ["Environment: {HELM_MIRROR: 's3://tools', HELM_BINARY: /opt/helm}", chart('oci://example.com/a:1')],
  };
  test.concurrent.each(Object.entries(cases))('%s', (_, [granted, needed]) => {
    const [type, rest] = needed.startsWith('Chart') ? ['HelmRelease', 'Name: app'] : ['Kubernetes', 'Objects: []'];
    const template = `
Parameters:
  One: {Type: String}
  Two: {Type: String}
  Many: {Type: CommaDelimitedList}
Conditions:
  Maybe: !Equals [!Ref One, a]
Resources:
  Role: {Type: AWS::IAM::Role}
  Trusting:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Statement: [{Effect: Allow, Action: 'sts:AssumeRole', Principal: {AWS: !GetAtt ProviderRole.Arn}}]
  Named: {Type: AWS::SecretsManager::Secret, Properties: {Name: named}}
  Attachment: {Type: AWS::SecretsManager::SecretTargetAttachment, Properties: {SecretId: !Ref Named}}
  Setting: {Type: AWS::SSM::Parameter}
  Files: {Type: AWS::S3::Bucket, Properties: {BucketName: files}}
  Charts: {Type: AWS::ECR::Repository}
  Provider: {Type: CfnKubernetes::Provider, Properties: {${granted}}}
  App: {Type: Custom::${type}, Properties: {ServiceToken: !GetAtt Provider.Arn, ${rest}, ${needed}}}
`;
    return expectFindings(
      needed.includes('Trusting') ? template : template.replace('ProviderRole', 'Role'),
      {},
      '--strict',
    );
  });
});
