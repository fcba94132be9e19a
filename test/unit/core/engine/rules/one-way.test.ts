import { concessionFor, isSameOneWay } from '../../../../../core/engine/rules/one-way';
import { object } from '../../../../support/facts';

const volume = (storage, more = {}) =>
  object({}, 'PersistentVolumeClaim', { spec: { resources: { requests: { storage } }, ...more } });
const crd = (versions, storedVersions?) =>
  object({}, 'CustomResourceDefinition', {
    apiVersion: 'apiextensions.k8s.io/v1',
    spec: { versions },
    ...(storedVersions && { status: { storedVersions } }),
  });
const version = (name, storage) => ({ name, storage });
const map = (immutable?) => object({}, 'ConfigMap', { immutable });
const job = (image) => object({}, 'Job', { apiVersion: 'batch/v1', spec: { image } });

test.each([
  ['a grown volume claim', volume('1Gi'), volume('2Gi'), volume('2Gi'), 'its size of 2Gi'],
  [
    'a class that was set',
    volume('1Gi'),
    volume('1Gi', { storageClassName: 'a' }),
    volume('1Gi', { storageClassName: 'a' }),
    'storageClassName a',
  ],
  [
    'a stored version',
    crd([version('v1', true)]),
    crd([version('v1', false), version('v2', true), version('v3', false)], ['v1', 'v2']),
    crd([version('v1', true), version('v2', false)]),
    'stored in',
  ],
  ['a ConfigMap that became immutable', map(), map(true), map(true), 'immutable'],
  ['a Job', job('v1'), job('v2'), undefined, 'not started again'],
])('an undo of %s', (_, wanted, live, sent, why) => {
  expect(concessionFor(wanted, live)).toEqual({ object: sent, why: expect.stringContaining(why) });
});

test.each([
  [
    'a volume claim of another class',
    volume('1Gi', { storageClassName: 'a' }),
    volume('1Gi', { storageClassName: 'b' }),
  ],
  [
    'a version that nothing was stored in',
    crd([version('v1', true)]),
    crd([version('v1', true), version('v2', false)], ['v1']),
  ],
  ['any other kind', object({}, 'Service'), object({}, 'Service')],
])('no row excuses %s', (_, wanted, live) => {
  expect(concessionFor(wanted, live)).toBeUndefined();
});

test('only what cannot be taken back counts as a change', () => {
  expect(
    [volume('1Gi', { x: 1 }), volume('2Gi'), undefined].map((other) => isSameOneWay(volume('1Gi'), other)),
  ).toEqual([true, false, false]);
});
