// A handler that passes each event to Lambda's own runtime client, as the Runtime API would.
// RUNTIME_CLIENT is that program, and TASK_ROOT the folder of the function that it is to load.
/* global exports, process, require */
/* eslint-disable @typescript-eslint/no-require-imports */
const { spawn } = require('node:child_process');
const { EventEmitter, once } = require('node:events');
const { createServer } = require('node:http');
const { text } = require('node:stream/consumers');

const client = new EventEmitter();
let child;
/** The client's open request for its next event. */
let asking;

async function serve(request, response) {
  const body = await text(request);
  response.setHeader('Content-Type', 'application/json');
  if (request.url.endsWith('/invocation/next')) return client.emit('next', (asking = response));
  response.writeHead(202).end();
  if (!request.url.endsWith('/response')) client.emit('error', new Error(`${request.url}: ${body}`));
}

async function start() {
  const server = createServer(serve).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { RUNTIME_CLIENT, TASK_ROOT } = process.env;
  const api = `127.0.0.1:${server.address().port}`;
  const env = { ...process.env, AWS_LAMBDA_RUNTIME_API: api, LAMBDA_TASK_ROOT: TASK_ROOT, _HANDLER: 'index.handler' };
  child = spawn(process.execPath, [RUNTIME_CLIENT], { env, cwd: TASK_ROOT, stdio: ['ignore', 'inherit', 'inherit'] });
  child.on('exit', (code, signal) =>
    client.emit('error', new Error(`The runtime client exited with ${code ?? signal}.`)),
  );
  await once(client, 'next');
}

exports.handler = async (event, context) => {
  if (!child) await start();
  child.kill('SIGCONT');
  asking.setHeader('Lambda-Runtime-Aws-Request-Id', context.awsRequestId);
  asking.setHeader('Lambda-Runtime-Deadline-Ms', Date.now() + context.getRemainingTimeInMillis());
  asking.setHeader('Lambda-Runtime-Invoked-Function-Arn', context.invokedFunctionArn);
  asking.end(JSON.stringify(event));
  await once(client, 'next');
  // Lambda freezes the process between events.
  child.kill('SIGSTOP');
};
