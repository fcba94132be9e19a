export { ECRClient, GetAuthorizationTokenCommand } from '@aws-sdk/client-ecr';
