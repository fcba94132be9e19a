AWSTemplateFormatVersion: '2010-09-09'
Description: Reaches a private cluster from a VPC that has no route to the internet.

Parameters:
  ClusterName:
    Type: String
    Description: An EKS cluster in this region, with the authentication mode API or API_AND_CONFIG_MAP.
    AllowedPattern: '[0-9A-Za-z][A-Za-z0-9_-]{0,99}'
    ConstraintDescription: give the name of the cluster, not its ARN
  ClusterSecurityGroupId:
    Type: AWS::EC2::SecurityGroup::Id
    Description: The cluster security group, on the cluster's Networking tab.
  VpcId:
    Type: AWS::EC2::VPC::Id
    Description: The cluster's VPC, with DNS hostnames turned on.
  VpcCidr:
    Type: String
    Description: Its address range. All of the VPC will use the new endpoints, so all of it is admitted.
    AllowedPattern: '(\d{1,3}\.){3}\d{1,3}/\d{2}'
    ConstraintDescription: give a range such as 10.0.0.0/16
  SubnetIds:
    Type: List<AWS::EC2::Subnet::Id>
    Description: Subnets for the function, each in a different zone.
  RouteTableIds:
    Type: CommaDelimitedList
    Description: Those subnets' route tables.
    AllowedPattern: 'rtb-[0-9a-f]+'
    ConstraintDescription: give route table ids, separated by commas

Conditions:
  InChina: !Equals [!Ref AWS::Partition, aws-cn]

# Remove any endpoint that the VPC has already. Secrets need one more, for secretsmanager or ssm.
# With none for cloudformation, the function cannot see that rollback is off: for such a stack, set Prune: Immediate.
Resources:
  # CloudFormation takes the function's answer through S3. Without this, the stack waits for ServiceTimeout.
  S3Endpoint:
    Type: AWS::EC2::VPCEndpoint
    Properties:
      VpcId: !Ref VpcId
      ServiceName: !Sub com.amazonaws.${AWS::Region}.s3
      RouteTableIds: !Ref RouteTableIds
  # To look the cluster up.
  EksEndpoint:
    Type: AWS::EC2::VPCEndpoint
    Properties:
      VpcId: !Ref VpcId
      ServiceName: !If [InChina, !Sub 'cn.com.amazonaws.${AWS::Region}.eks', !Sub 'com.amazonaws.${AWS::Region}.eks']
      VpcEndpointType: Interface
      PrivateDnsEnabled: true
      SubnetIds: !Ref SubnetIds
      SecurityGroupIds: [!Ref EndpointSecurityGroup]
  EndpointSecurityGroup:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: Admits the VPC to its endpoints
      VpcId: !Ref VpcId
      SecurityGroupIngress: [{ IpProtocol: tcp, FromPort: 443, ToPort: 443, CidrIp: !Ref VpcCidr }]

  ProviderSecurityGroup:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: The cfn-kubernetes provider
      VpcId: !Ref VpcId
  ClusterIngress:
    Type: AWS::EC2::SecurityGroupIngress
    Properties:
      GroupId: !Ref ClusterSecurityGroupId
      SourceSecurityGroupId: !Ref ProviderSecurityGroup
      IpProtocol: tcp
      FromPort: 443
      ToPort: 443

  Provider:
    Type: CfnKubernetes::Provider
    # These must outlive the last Delete, or it cannot be carried out or answered.
    DependsOn: [S3Endpoint, EksEndpoint, ClusterIngress]
    Properties:
      ClusterName: !Ref ClusterName
      VpcConfig:
        SubnetIds: !Ref SubnetIds
        SecurityGroupIds: [!Ref ProviderSecurityGroup]

  Settings:
    Type: Custom::Kubernetes
    Properties:
      ServiceToken: !GetAtt Provider.Arn
      # This fits in one invocation. A longer wait needs an endpoint for lambda too.
      ServiceTimeout: 300
      Objects:
        - name: settings
          content:
            apiVersion: v1
            kind: ConfigMap
            metadata: { name: closed-vpc-example }
            data: { vpc: !Ref VpcId }
