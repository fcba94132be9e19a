import type { Deadline } from '../net/deadline';
import { parseArn } from './arn';
import { callAws } from './call';
import { awsClient } from './client';

/** Queues an event for a function, and returns once Lambda has accepted it. */
export async function invokeAsync(functionArn: string, payload: string, deadline: Deadline): Promise<void> {
  const { InvokeCommand, LambdaClient } = await import('./sdk/lambda');
  const client = awsClient(LambdaClient, { region: parseArn(functionArn)?.region });
  await callAws({ action: 'lambda:InvokeFunction', resource: functionArn }, deadline, (options) =>
    client.send(new InvokeCommand({ FunctionName: functionArn, InvocationType: 'Event', Payload: payload }), options),
  );
}
