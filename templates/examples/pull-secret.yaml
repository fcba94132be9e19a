AWSTemplateFormatVersion: '2010-09-09'
Description: A registry's login goes from Secrets Manager into an image pull secret.

Parameters:
  ClusterName:
    Type: String
    Description: An EKS cluster in this region, with the authentication mode API or API_AND_CONFIG_MAP.
    AllowedPattern: '[0-9A-Za-z][A-Za-z0-9_-]{0,99}'
    ConstraintDescription: give the name of the cluster, not its ARN

Resources:
  Provider:
    Type: CfnKubernetes::Provider
    Properties:
      ClusterName: !Ref ClusterName
      SecretArns: [!Ref Login]

  # In a real template, a parameter names the secret that holds the customer's login.
  Login:
    Type: AWS::SecretsManager::Secret
    Properties:
      GenerateSecretString: { SecretStringTemplate: '{"username": "shop"}', GenerateStringKey: password }

  Registry:
    Type: Custom::Kubernetes
    Properties:
      ServiceToken: !GetAtt Provider.Arn
      ServiceTimeout: 300
      Namespace: pull-secret-example
      CreateNamespace: true
      Secrets:
        User: { SecretId: !Ref Login, JsonKey: username }
        Token: { SecretId: !Ref Login, JsonKey: password }
      Objects:
        - name: login
          content:
            apiVersion: v1
            kind: Secret
            metadata: { name: registry }
            type: kubernetes.io/dockerconfigjson
            stringData:
              # Without the filter, a quote or backslash in the password would break the JSON.
              .dockerconfigjson: |
                {"auths": {"registry.example": {"username": "{{secret:User|json}}", "password": "{{secret:Token|json}}"}}}
        # Pods that run under this account pull with the login.
        - name: account
          content:
            apiVersion: v1
            kind: ServiceAccount
            metadata: { name: shop }
            imagePullSecrets: [{ name: registry }]
