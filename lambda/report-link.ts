import type { Context } from 'aws-lambda';

const CONSOLES: Readonly<Record<string, string>> = {
  'aws-cn': 'console.amazonaws.cn',
  'aws-us-gov': 'console.amazonaws-us-gov.com',
};

/** Opens a request's report in the CloudWatch console. */
export function reportLink(
  context: Pick<Context, 'invokedFunctionArn' | 'logGroupName' | 'logStreamName'>,
  request: string,
): string {
  const [, partition = '', , region] = context.invokedFunctionArn.split(':');
  // The console's fragment is encoded a second time, with "$" for "%".
  const inFragment = (text: string): string => encodeURIComponent(text).replaceAll('%', '$');
  const [group, stream] = [context.logGroupName, context.logStreamName].map((name) =>
    inFragment(encodeURIComponent(name)),
  );
  const search = inFragment(`?filterPattern=${encodeURIComponent(`report "${request}"`)}`);
  const page = `https://${CONSOLES[partition] ?? 'console.aws.amazon.com'}/cloudwatch/home?region=${region}`;
  return `${page}#logsV2:log-groups/log-group/${group}/log-events/${stream}${search}`;
}
