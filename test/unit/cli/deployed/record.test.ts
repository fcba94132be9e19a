import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { RecordStore } from '../../../../cli/deployed/record';

const stored = JSON.parse(readFileSync(join(__dirname, '../../../fixtures/records/format-1.json'), 'utf8'));
const [head, ...parts] = stored;

function load(secrets, stack = 'shop') {
  const list = async (_kind, { labelSelector }) =>
    secrets.filter(({ metadata }) => Object.entries(metadata.labels).some((pair) => pair.join('=') === labelSelector));
  return new RecordStore({ objects: { list }, options: { stateNamespace: 'cfn-kubernetes' } }, stack).load();
}

test('opens a record of format 1, and only under the name of its stack', async () => {
  const resource = { status: 'CREATE_COMPLETE', physicalId: expect.stringMatching(/^cfnk8s-1-/) };
  expect(await load(stored)).toMatchObject({
    clock: expect.any(Number),
    requests: { Base: expect.any(String), Web: expect.any(String) },
    state: {
      stackId: 'cfn-kubernetes:stack/shop/bb7d833a-3445-417d-925d-112658c93350',
      status: 'CREATE_COMPLETE',
      parameters: { Stage: 'prod' },
      replaced: [],
      resources: {
        Base: {
          ...resource,
          type: 'Custom::Kubernetes',
          deletionPolicy: 'Retain',
          attributes: { Stage: 'prod' },
          properties: { Objects: [{ content: { data: { stage: 'prod' } } }] },
        },
        Web: { ...resource, type: 'Custom::HelmRelease', dependsOn: ['Base'], properties: { Name: 'web' } },
      },
    },
  });
  expect(await load(stored, 'other')).toBeUndefined();
});

test('refuses a record that lacks a part, or has a later format', async () => {
  await expect(load([head, parts[0]])).rejects.toThrow(`lacks Secret ${parts[1].metadata.name}`);
  const later = { ...head, data: { record: gzipSync('{"format": 2}').toString('base64') } };
  await expect(load([later])).rejects.toThrow('applied by a newer cfn-kubernetes');
});
