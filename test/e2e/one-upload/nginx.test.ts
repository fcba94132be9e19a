import { parseTemplate } from '../../../core/cloudformation/template/read';
import { builtTemplate, localStack } from '../../support/stack';
import { useWorld } from '../../support/world';

const world = useWorld();
const live = (apiVersion, kind) => world.kube.get(apiVersion, kind, 'default', 'nginx');

test('the inlined code creates, updates, rolls back and deletes nginx under the role of the template', async () => {
  const template = builtTemplate('nginx.yaml');
  const edited = (from, to) => parseTemplate(template.text.replace(from, to));
  const stack = localStack(world, template);

  expect(await stack.deploy()).toMatchObject({ status: 'CREATE_COMPLETE', failures: [] });
  const created = await live('apps/v1', 'Deployment');
  expect(created.spec.template.spec.containers[0].ports).toMatchObject([{ containerPort: 80 }]);
  expect((await live('v1', 'Service')).spec.ports).toMatchObject([{ port: 80, targetPort: 80 }]);
  const role = stack.state.resources.ProviderRole.attributes.Arn;

  const scaled = { metadata: { uid: created.metadata.uid }, spec: { replicas: 3 } };
  expect(await stack.update(edited('replicas: 2', 'replicas: 3'))).toMatchObject({ failures: [] });
  expect(await live('apps/v1', 'Deployment')).toMatchObject(scaled);

  expect(await stack.update(edited('targetPort: 80', 'targetPort: 99999'))).toMatchObject({
    status: 'UPDATE_ROLLBACK_COMPLETE',
    failures: [{ logicalId: 'Nginx', reason: expect.stringContaining('Service default/nginx') }],
  });
  expect(await live('apps/v1', 'Deployment')).toMatchObject(scaled);

  expect(await stack.delete()).toMatchObject({ status: 'DELETE_COMPLETE', failures: [] });
  expect([await live('apps/v1', 'Deployment'), await live('v1', 'Service')]).toEqual([undefined, undefined]);

  const calls = new Set(
    world.cloud.iam.calls.map(({ principal, action, allowed }) => `${principal} ${action} ${allowed}`),
  );
  expect([...calls]).toEqual([`${role} eks:DescribeCluster true`, `${role} cloudformation:DescribeStacks true`]);
});
