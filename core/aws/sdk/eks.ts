export { DescribeClusterCommand, EKSClient } from '@aws-sdk/client-eks';
