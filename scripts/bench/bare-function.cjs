// The least that a Node function can do for the same result: it sends ready requests, and decides nothing.
/* global Buffer, exports, process, require */
/* eslint-disable @typescript-eslint/no-require-imports */

// As core/kube/client.ts has it.
const CONCURRENCY = 16;

/** Gives the answer's body only to a request that has `keeps`. */
function send(url, { keeps, ...options }, body) {
  return new Promise((resolve, reject) => {
    const onAnswer = (answer) => {
      const { statusCode: code } = answer;
      const isFine = code < 300 || (code === 404 && options.method === 'GET');
      const chunks = [];
      if (keeps) answer.on('data', (chunk) => chunks.push(chunk));
      answer.resume().on('end', () => (isFine ? resolve(keeps && Buffer.concat(chunks)) : reject(new Error(code))));
    };
    require(url.split(':')[0]).request(url, options, onAnswer).on('error', reject).end(body);
  });
}

function callsTo({ server, ca, token }) {
  const secureContext = require('node:tls').createSecureContext({ ca });
  const agent = new (require('node:https').Agent)({ keepAlive: true, secureContext });
  return ({ method, path, headers, body }, more) =>
    send(server + path, { method, agent, headers: { ...headers, authorization: `Bearer ${token}` }, ...more }, body);
}

function together(requests, call) {
  async function work(queue) {
    for (const request of queue) await call(request);
  }
  return Promise.all(Array(CONCURRENCY).fill(requests.values()).map(work));
}

function runHelm({ args, env }) {
  require('node:child_process').execFileSync(process.env.HELM_BINARY, args, { env });
}

exports.handler = async ({ ResponseURL, StackId, RequestId, LogicalResourceId, ResourceProperties }) => {
  const { load, keepsBooks, describe, cluster, steps } = JSON.parse(ResourceProperties.Script);
  if (load) require(load);
  if (describe) await send(describe.url, { headers: describe.headers });
  let call = cluster && callsTo(cluster);
  if (keepsBooks) call = require('./bookkeeping.cjs').withBooks(call, steps.flat());
  for (const step of steps) await (Array.isArray(step) ? together(step, call) : runHelm(step));
  const reply = { Status: 'SUCCESS', PhysicalResourceId: 'bare', StackId, RequestId, LogicalResourceId };
  await send(ResponseURL, { method: 'PUT' }, JSON.stringify(reply));
};
