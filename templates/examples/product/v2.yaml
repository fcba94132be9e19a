AWSTemplateFormatVersion: '2010-09-09'
Description: A shop with a database, a migration, an API and a chart. Version 2.

Parameters:
  ClusterName:
    Type: String
    Description: An EKS cluster in this region, with the EBS CSI driver and the authentication mode API or API_AND_CONFIG_MAP.
    AllowedPattern: '[0-9A-Za-z][A-Za-z0-9_-]{0,99}'
    ConstraintDescription: give the name of the cluster, not its ARN
  Replicas:
    Type: Number
    Description: How many pods the API and the storefront each have.
    Default: 2
    MinValue: 1
  PasswordVersion:
    Type: String
    Description: After you change the database's password in Secrets Manager, the id of the new version.
    Default: ''
  Mirror:
    Type: String
    Description: Without internet access, where the copies of Docker Hub's images are, such as mirror.example/hub.
    Default: ''

Conditions:
  HasPasswordVersion: !Not [!Equals [!Ref PasswordVersion, '']]
  HasMirror: !Not [!Equals [!Ref Mirror, '']]

Resources:
  Provider:
    Type: CfnKubernetes::Provider
    Properties:
      ClusterName: !Ref ClusterName
      SecretArns: [!Ref Password]

  Password:
    Type: AWS::SecretsManager::Secret
    Properties:
      GenerateSecretString: { PasswordLength: 32 }

  Backend:
    Type: Custom::Kubernetes
    Properties:
      ServiceToken: !GetAtt Provider.Arn
      ServiceTimeout: 900
      Namespace: product-example
      CreateNamespace: true
      Wait: true
      # New settings or a new password restart the pods that read them.
      RestartOnChange: true
      ImageMirror: !If [HasMirror, { docker.io: !Ref Mirror }, !Ref AWS::NoValue]
      Secrets:
        Database:
          SecretId: !Ref Password
          VersionId: !If [HasPasswordVersion, !Ref PasswordVersion, !Ref AWS::NoValue]
      Parameters:
        Replicas: !Ref Replicas
        MaxRows: '500'
        # The existing volume grows.
        VolumeSize: 2Gi
      Objects:
        - name: database
          source: manifests/database.yaml
        # A Job of a new name runs once. The earlier one goes when the update has succeeded.
        - name: migration
          source: manifests/migration-2.yaml
          dependsOn: database
          # A Job cannot change, and another Mirror changes its image.
          recreate: true
        - name: api
          source: manifests/api.yaml
          dependsOn: migration

  Storefront:
    Type: Custom::HelmRelease
    DependsOn: Backend
    Properties:
      ServiceToken: !GetAtt Provider.Arn
      ServiceTimeout: 600
      Name: storefront
      Namespace: product-example
      Chart: ./charts/storefront
      Wait: true
      ImageMirror: !If [HasMirror, { docker.io: !Ref Mirror }, !Ref AWS::NoValue]
      Values:
        - ./charts/storefront-values.yaml
        - replicas: !Ref Replicas
          banner: Now with prices
