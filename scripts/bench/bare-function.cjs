// The least that a Node function can do for the same result: it sends ready requests, and decides nothing.
/* global exports, require */
/* eslint-disable @typescript-eslint/no-require-imports */

// As core/kube/client.ts has it.
const CONCURRENCY = 16;

function send(url, options, body) {
  return new Promise((resolve, reject) => {
    const onAnswer = (answer) =>
      answer.resume().on('end', () => (answer.statusCode < 300 ? resolve() : reject(new Error(answer.statusCode))));
    require(url.split(':')[0]).request(url, options, onAnswer).on('error', reject).end(body);
  });
}

function applyAll({ server, ca, token }, applies) {
  const secureContext = require('node:tls').createSecureContext({ ca });
  const agent = new (require('node:https').Agent)({ keepAlive: true, secureContext });
  const authorization = `Bearer ${token}`;
  async function work(queue) {
    for (const { path, headers, body } of queue) {
      await send(server + path, { method: 'PATCH', agent, headers: { ...headers, authorization } }, body);
    }
  }
  return Promise.all(Array(CONCURRENCY).fill(applies.values()).map(work));
}

exports.handler = async ({ ResponseURL, StackId, RequestId, LogicalResourceId, ResourceProperties }) => {
  const { cluster, applies } = JSON.parse(ResourceProperties.Script);
  if (applies.length > 0) await applyAll(cluster, applies);
  const reply = { Status: 'SUCCESS', PhysicalResourceId: 'bare', StackId, RequestId, LogicalResourceId };
  await send(ResponseURL, { method: 'PUT' }, JSON.stringify(reply));
};
