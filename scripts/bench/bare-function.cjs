// The least that a Node function can do for the same result: no lock, claim, check or retry.
/* global exports, process, require */
/* eslint-disable @typescript-eslint/no-require-imports */

// As core/kube/client.ts and core/kube/objects.ts have them.
const CONCURRENCY = 16;
const QUERY = '?fieldManager=bare&force=true&fieldValidation=Strict';
const ACCEPT = 'application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json';

function send(url, options, body) {
  return new Promise((resolve, reject) => {
    const onAnswer = (answer) =>
      answer.resume().on('end', answer.statusCode < 300 ? resolve : () => reject(new Error(answer.statusCode)));
    require(url.split(':')[0]).request(url, options, onAnswer).on('error', reject).end(body);
  });
}

async function applyAll({ server, ca, token, applies }) {
  const secureContext = require('node:tls').createSecureContext({ ca });
  const agent = new (require('node:https').Agent)({ keepAlive: true, secureContext });
  const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/apply-patch+yaml', accept: ACCEPT };
  const queue = applies.values();
  async function work() {
    for (const { path, body } of queue) await send(server + path + QUERY, { method: 'PATCH', agent, headers }, body);
  }
  await Promise.all(Array.from({ length: CONCURRENCY }, work));
}

function runHelm({ args, env }) {
  require('node:child_process').execFileSync(process.env.HELM_BINARY, args, { env });
}

exports.handler = async ({ ResponseURL, StackId, RequestId, LogicalResourceId, ResourceProperties }) => {
  if (ResourceProperties.Applies) await applyAll(JSON.parse(ResourceProperties.Applies));
  if (ResourceProperties.Helm) runHelm(JSON.parse(ResourceProperties.Helm));
  const reply = { Status: 'SUCCESS', PhysicalResourceId: 'bare', StackId, RequestId, LogicalResourceId };
  await send(ResponseURL, { method: 'PUT' }, JSON.stringify(reply));
};
