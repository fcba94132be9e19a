import type { DescribeClusterResponse } from '@aws-sdk/client-eks';
import { parseHttpUrl } from '../net/agent';
import type { HttpResponse } from '../net/http';
import { setUpFailure } from './call';
import { awsClient, type ClientSettings, type Credentials, type SendOptions, sendToAws } from './client';
import { regionalHost } from './host';
import { signer } from './signer';

/** Each changes how the SDK finds its endpoint or credentials, in ways that are left to it. */
const SDK_SETTINGS = [
  'AWS_PROFILE',
  'AWS_CONFIG_FILE',
  'AWS_IGNORE_CONFIGURED_ENDPOINT_URLS',
  'AWS_USE_DUALSTACK_ENDPOINT',
  'AWS_USE_FIPS_ENDPOINT',
];

export interface Eks {
  readonly region: string;
  credentials(): Promise<Credentials>;
  /** Fails with errors of the SDK's shape. */
  describeCluster(name: string, options: SendOptions): Promise<DescribeClusterResponse>;
}

/** Loading the SDK's client for one call would be a large part of a small event, so Lambda signs that call itself. */
export async function eksIn(settings: ClientSettings): Promise<Eks> {
  const { env } = process;
  const { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey } = env;
  const region = settings.region ?? env.AWS_REGION;
  const isPlainLambda = env.AWS_LAMBDA_FUNCTION_NAME && !SDK_SETTINGS.some((name) => env[name]);
  if (!isPlainLambda || !accessKeyId || !secretAccessKey || !region || region.includes('fips')) return bySdk(settings);

  const own = { accessKeyId, secretAccessKey, sessionToken: env.AWS_SESSION_TOKEN };
  const credentials = settings.credentials ?? (async () => own);
  return {
    region,
    credentials,
    describeCluster: async (name, options) => describeCluster(name, region, await credentials(), options),
  };
}

async function bySdk(settings: ClientSettings): Promise<Eks> {
  const { DescribeClusterCommand, EKSClient } = await import('./sdk/eks');
  const client = awsClient(EKSClient, settings);
  const explain = (error: Error): Promise<never> => Promise.reject(setUpFailure(error) ?? error);
  return {
    region: await client.config.region().catch(explain),
    credentials: settings.credentials ?? (() => client.config.credentials().catch(explain)),
    describeCluster: (name, options) => client.send(new DescribeClusterCommand({ name }), options),
  };
}

async function describeCluster(
  name: string,
  region: string,
  credentials: Credentials,
  options: SendOptions,
): Promise<DescribeClusterResponse> {
  const given = process.env.AWS_ENDPOINT_URL_EKS || process.env.AWS_ENDPOINT_URL;
  const endpoint = given || `https://${regionalHost('eks', region)}`;
  const { protocol, host, hostname, port, pathname } = parseHttpUrl(endpoint, "EKS's endpoint");
  const request = await signer('eks', region, credentials).sign({
    method: 'GET',
    protocol,
    hostname,
    port: Number(port) || undefined,
    path: `${pathname.replace(/\/$/, '')}/clusters/${encodeURIComponent(name)}`,
    headers: { host },
  });
  return answerIn(await sendToAws(request, options));
}

function answerIn({ status, headers, body }: HttpResponse): DescribeClusterResponse {
  const $metadata = { httpStatusCode: status };
  let answer;
  try {
    answer = JSON.parse(body.toString() || '{}') as DescribeClusterResponse & Record<string, string | undefined>;
  } catch (error) {
    throw Object.assign(error as SyntaxError, { $metadata });
  }
  if (status < 300) return answer;
  // The error's name may come as namespace#Name:address.
  const type = String(headers['x-amzn-errortype'] ?? answer.code ?? answer.__type ?? 'Unknown');
  const name = type.replace(/[:,].*/, '').replace(/.*#/, '');
  throw Object.assign(new Error(answer.message ?? answer.Message ?? `HTTP ${status}`), { name, $metadata });
}
