// An estimate of the least work for each object: one library call for each step that the function takes to record it.
// It validates nothing, and knows no schema.
/* global exports, process, require */
/* eslint-disable @typescript-eslint/no-require-imports */
const { hash } = require('node:crypto');
const { gzipSync } = require('node:zlib');

const TIMEOUT_MS = 5000;

/** One look at every value, as it takes to sort keys or to restore types. */
const walked = (value) => JSON.stringify(value, (_key, child) => child);

/** Wraps `call`, for requests that have an `object` or a `claim` in place of a body. */
exports.withBooks = (call, requests) => {
  const items = new Map(requests.filter(({ object }) => object).map(({ path, object }) => [path, { object }]));
  const digest = hash('sha256', walked([...items.values()]));
  const read = async (request, body) =>
    JSON.parse(await call({ ...request, body }, { keeps: true, timeout: TIMEOUT_MS }));

  async function apply(request) {
    const { metadata } = await read(request, walked(request.object));
    items.get(request.path).uid = metadata.uid;
    process.stdout.write(`${JSON.stringify({ action: 'created', object: request.path })}\n`);
  }

  function save(request) {
    const prints = [...items.keys()].map((name) => hash('sha256', name, 'base64url').slice(0, 8)).join('');
    const metadata = { ...request.claim.metadata, annotations: { digest, prints } };
    const data = { claim: gzipSync(JSON.stringify([...items])).toString('base64') };
    return read(request, JSON.stringify({ ...request.claim, metadata, data }));
  }

  return (request) => (request.object ? apply(request) : request.claim ? save(request) : read(request, request.body));
};
