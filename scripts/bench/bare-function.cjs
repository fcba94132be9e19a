// The least that a Node function can do for the same result: it sends ready requests, and decides nothing.
/* global exports, process, require */
/* eslint-disable @typescript-eslint/no-require-imports */

// As core/kube/client.ts has it.
const CONCURRENCY = 16;

function send(url, options, body) {
  return new Promise((resolve, reject) => {
    const isFine = (code) => code < 300 || (code === 404 && options.method === 'GET');
    const onAnswer = (answer) =>
      answer.resume().on('end', isFine(answer.statusCode) ? resolve : () => reject(new Error(answer.statusCode)));
    require(url.split(':')[0]).request(url, options, onAnswer).on('error', reject).end(body);
  });
}

function tripsTo({ server, ca, token }) {
  const secureContext = require('node:tls').createSecureContext({ ca });
  const agent = new (require('node:https').Agent)({ keepAlive: true, secureContext });
  async function work(queue) {
    for (const { method, path, headers, body } of queue) {
      await send(server + path, { method, agent, headers: { ...headers, authorization: `Bearer ${token}` } }, body);
    }
  }
  return (requests) => Promise.all(Array(CONCURRENCY).fill(requests.values()).map(work));
}

function runHelm({ args, env }) {
  require('node:child_process').execFileSync(process.env.HELM_BINARY, args, { env });
}

exports.handler = async ({ ResponseURL, StackId, RequestId, LogicalResourceId, ResourceProperties }) => {
  const { load, describe, cluster, steps } = JSON.parse(ResourceProperties.Script);
  if (load) require(load);
  if (describe) await send(describe.url, { headers: describe.headers });
  const makeTrip = cluster && tripsTo(cluster);
  for (const step of steps) await (Array.isArray(step) ? makeTrip(step) : runHelm(step));
  const reply = { Status: 'SUCCESS', PhysicalResourceId: 'bare', StackId, RequestId, LogicalResourceId };
  await send(ResponseURL, { method: 'PUT' }, JSON.stringify(reply));
};
