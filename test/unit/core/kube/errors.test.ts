import type { Connection } from '../../../../core/kube/connection';
import { apiError } from '../../../../core/kube/errors';

const remedies = { unauthorized: 'Add an entry.', forbidden: 'Add a policy.' };
const connection = { name: 'Cluster c', accessDelayMs: 60_000, remedies } as Connection;
const invalid = (...messages: string[]) => {
  const causes = messages.map((message) => ({ field: 'spec', message }));
  return apiError({ code: 422, message: 'is invalid', details: { causes } }, connection).problem;
};

test.each([
  [401, 'Unauthorized', 60_000, 'Add an entry.'],
  [403, 'User "u" cannot patch resource "pods"', 60_000, 'Add a policy.'],
  [403, 'admission webhook "w" denied the request: you cannot create resource x', 0, 'policy'],
  [403, 'pods "p" is forbidden: violates PodSecurity "restricted:latest"', 0, 'policy'],
  [422, "ValidatingAdmissionPolicy 'p' with binding 'b' denied request: no", 0, 'policy'],
  [403, 'exceeded quota: q', 0, 'ResourceQuota'],
  [403, 'unable to create new content in namespace n because it is being terminated', 30_000, 'once it is gone'],
  [403, 'serviceaccount "default" not found', 30_000, 'default'],
  [404, 'namespaces "n" not found', 0, 'CreateNamespace'],
  [413, 'Request entity too large', 0, 'Correct the object'],
  [429, 'Too many requests', Infinity, 'HTTP 429'],
  [500, 'failed to create typed patch object (n/a; /v1, Kind=Pod): .x: field not declared in schema', 0, /^\.x: /],
  [500, 'Internal error occurred: failed calling webhook "w": no endpoints', 300_000, "webhook's pods"],
  [500, 'etcdserver: leader changed', 30_000, 'health'],
  [500, 'etcdserver: request is too large', 0, 'Split'],
  [503, 'the server is currently unable to handle the request', Infinity, 'HTTP 503'],
])('%i %s', (code, message, retryForMs, advice) => {
  const error = apiError({ code, message }, connection);
  expect(error.details.retryForMs ?? 0).toBe(retryForMs);
  expect(error.message).toMatch(advice);
});

test.each([
  [403, 'exceeded quota: q'],
  [403, 'pods "p" is forbidden: no PriorityClass with name high was found'],
  [403, 'pods "p" is forbidden: pod rejected: RuntimeClass "gvisor" not found'],
  [
    403,
    'only dynamically provisioned pvc can be resized and the storageclass that provisions the pvc must support resize',
  ],
  [
    422,
    'denied request: failed to configure binding: no params found for policy binding with `Deny` parameterNotFoundAction',
  ],
  [422, 'denied request: paramKind kind `v1/ConfigMap` not yet synced to use for admission'],
])('%i %s may come from a stale cache, and is otherwise a lasting refusal', (code, message) => {
  const { staleForMs, retryForMs } = apiError({ code, message }, connection).details;
  expect([staleForMs, retryForMs]).toEqual([5000, undefined]);
});

test('Retry-After is honoured when it is a number of seconds', () => {
  const pause = (header) => apiError({ code: 429, message: '' }, connection, header).details.retryAfterMs;
  expect(['2', 'soon', undefined].map(pause)).toEqual([2000, undefined, undefined]);
});

test.each([
  ['Invalid value: core.PodTemplateSpec{Env:"hunter2"}: field is immutable', 'Invalid value: field is immutable'],
  ['Invalid value: {"env":"hunter2"}: field is immutable', 'Invalid value: field is immutable'],
  [
    'Forbidden: pod updates may not change fields\n@@ -1 +1 @@\n- hunter2',
    'Forbidden: pod updates may not change fields',
  ],
  ['Invalid value: 70000: must be a port', 'Invalid value: 70000: must be a port'],
])('a quoted object is left out, and a single value is not: %j', (message, shown) => {
  expect(invalid(message)).toBe(`spec: ${shown}`);
});

test('of many causes the first five are shown', () => {
  expect(invalid(...'abcdefg')).toBe('spec: a; spec: b; spec: c; spec: d; spec: e; and 2 more');
});
