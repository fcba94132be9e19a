import { join } from 'node:path';
import type { Outcome as Delivery } from '../../scripts/local/cloudformation/custom-resources';
import type { LocalDeployOptions } from '../../scripts/local/cloudformation/described-stack';
import { createLocalStack, type LocalStackOptions } from '../../scripts/local/stack';
import type { ResourceRequest } from '../../core/cloudformation/stack/handler';
import type { StackEvent } from '../../core/cloudformation/stack/state';
import { readTemplate } from '../../core/cloudformation/template/read';
import type { TemplateSource } from '../../core/cloudformation/template/template';
import { PROJECT_ROOT } from '../../scripts/tools/tools';
import type { World } from './world';
import { templateFrom } from './template';

/** A template that was read, or one as data. There, `Type` defaults to Custom::Kubernetes. */
export type TestTemplate = TemplateSource | { Resources: object };

export interface TestStackOptions extends Partial<Omit<LocalStackOptions, 'deliver'>> {
  /** Kept for every deployment. `ClusterName` defaults to the world's cluster. */
  parameters?: Record<string, string>;
  /** Serves the custom resources that have no ServiceToken. Default: the world's function. */
  function?: { arn: string };
  /** Wraps each delivery to a function, to delay, repeat or kill it. */
  intercept?: (request: ResourceRequest, deliver: () => Promise<Delivery>) => Promise<Delivery>;
}

/** A file of dist/templates, with its code inlined. */
export const builtTemplate = (name: string) => readTemplate(join(PROJECT_ROOT, 'dist/templates', name));

/** A stack in the world's account. `deploy` and `delete` give `{succeeded, status, failures}`. */
export function localStack(world: World, template: TestTemplate, options: TestStackOptions = {}) {
  const { name = world.uniqueName('stack'), intercept = (_, deliver) => deliver() } = options;
  const events: StackEvent[] = [];
  const deliveries: Delivery[] = [];
  const stack = createLocalStack(world.cloud, {
    ...options,
    name,
    onEvent(event) {
      events.push(event);
      options.onEvent?.(event);
    },
    async deliver(request) {
      const delivery = await intercept(request, () => world.cloud.cloudFormation.deliver(request));
      deliveries.push(delivery);
      return delivery;
    },
  });

  function update(next: TestTemplate, deployOptions: LocalDeployOptions = {}) {
    const source = 'locate' in next ? next : withDefaults(next, (options.function ?? world.defaultFunction).arn);
    const cluster = source.template.Parameters.ClusterName && { ClusterName: world.cluster.name };
    const parameters = { ...cluster, ...options.parameters, ...deployOptions.parameters };
    return stack.deploy(source, { ...deployOptions, parameters });
  }

  return {
    name,
    events,
    /** Each request to a function, with its reply and logs. */
    deliveries,
    state: stack.state,
    get outputs() {
      return stack.state.outputs;
    },
    deploy: (deployOptions?: LocalDeployOptions) => update(template, deployOptions),
    update,
    stackIdOf: stack.stackIdOf.bind(stack),
    rollback: stack.rollback.bind(stack),
    delete: stack.delete.bind(stack),
  };
}

function withDefaults(template: { Resources: object }, ServiceToken: string) {
  const resources = Object.entries(template.Resources).map(([id, { Type = 'Custom::Kubernetes', ...resource }]) => {
    const defaults = Type.startsWith('Custom::') ? { ServiceToken, ServiceTimeout: 60 } : {};
    return [id, { ...resource, Type, Properties: { ...defaults, ...resource.Properties } }];
  });
  return templateFrom({ ...template, Resources: Object.fromEntries(resources) });
}
