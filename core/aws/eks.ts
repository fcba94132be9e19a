import { DescribeClusterCommand, type DescribeClusterResponse, EKSClient } from '@aws-sdk/client-eks';
import { setUpFailure } from './call';
import { awsClient, type ClientSettings, type Credentials, type SendOptions } from './client';

export interface Eks {
  readonly region: string;
  credentials(): Promise<Credentials>;
  describeCluster(name: string, options: SendOptions): Promise<DescribeClusterResponse>;
}

/** Also gives the region and the credentials that the SDK settled on, as the cluster's token is signed with them. */
export async function eksIn(settings: ClientSettings): Promise<Eks> {
  const client = awsClient(EKSClient, settings);
  const explain = (error: Error): Promise<never> => Promise.reject(setUpFailure(error) ?? error);
  return {
    region: await client.config.region().catch(explain),
    credentials: settings.credentials ?? (() => client.config.credentials().catch(explain)),
    describeCluster: (name, options) => client.send(new DescribeClusterCommand({ name }), options),
  };
}
