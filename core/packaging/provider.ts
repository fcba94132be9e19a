import { InvalidProperties, parse } from '../contract/schema';
import type { Bundles } from './inline-code';
import {
  MAX_PROVIDER_ID_LENGTH,
  type ProviderProperties,
  providerProperties,
  providerResources,
} from './provider-resources';
import {
  invalidAt,
  InvalidTemplate,
  problemAt,
  type Resource,
  TEMPLATE_LIMITS,
  type TemplateSource,
} from '../cloudformation/template/template';

/** How a readable template says "the provider goes here". Packaging replaces it with ordinary resources. */
export const PROVIDER_TYPE = 'CfnKubernetes::Provider';

const WITHOUT_CODE: Bundles = () => ({ text: '', sha256: '' });

/** The resources that replace each provider, by the provider's logical id. */
export function providersIn(source: TemplateSource, bundles: Bundles): Map<string, Record<string, Resource>> {
  const { Resources } = source.template;
  const providers = Object.entries(Resources).filter(([, { Type }]) => Type === PROVIDER_TYPE);
  const expanded = new Map(
    providers.map(([id, resource]) => {
      const properties = propertiesOf(source, id, resource);
      const resources = providerResources(id, resource, properties, bundles(properties.Bundle));
      const taken = Object.keys(resources).find((name) => name !== id && Object.hasOwn(Resources, name));
      if (taken) throw invalidAt(source, ['Resources', taken], `is a name that ${id} needs for itself. Rename it`);
      return [id, resources];
    }),
  );
  checkResourceCount(source, expanded);
  return expanded;
}

/** The template as it will be deployed, less the code, with the readable file's line numbers. For checks and plans. */
export function expandProviders(source: TemplateSource): TemplateSource {
  const providers = providersIn(source, WITHOUT_CODE);
  const owners = new Map(
    [...providers].flatMap(([id, parts]) => Object.keys(parts).map((name) => [name, id] as const)),
  );
  return {
    ...source,
    template: { ...source.template, Resources: Object.assign({}, source.template.Resources, ...providers.values()) },
    locate(path) {
      const owner = path[0] === 'Resources' && owners.get(String(path[1]));
      return source.locate(owner ? ['Resources', owner] : path);
    },
  };
}

function checkResourceCount(source: TemplateSource, providers: Map<string, Record<string, Resource>>): void {
  const total = Object.keys(Object.assign({}, source.template.Resources, ...providers.values())).length;
  if (total <= TEMPLATE_LIMITS.resources) return;
  const shares = [...providers].map(([id, parts]) => `${id} takes ${Object.keys(parts).length}`).join(' and ');
  const problem = `has ${total} entries once packaged, of which ${shares}`;
  throw invalidAt(
    source,
    ['Resources'],
    `${problem}. CloudFormation accepts ${TEMPLATE_LIMITS.resources}: split the stack`,
  );
}

function propertiesOf(source: TemplateSource, id: string, resource: Resource): ProviderProperties {
  const path = ['Resources', id];
  if (id.length > MAX_PROVIDER_ID_LENGTH) {
    throw invalidAt(source, path, `names a function, so it may have at most ${MAX_PROVIDER_ID_LENGTH} characters`);
  }
  const unused = Object.keys(resource).find((key) => !['Type', 'Properties', 'DependsOn', 'Condition'].includes(key));
  if (unused) throw invalidAt(source, [...path, unused], `does not apply to a ${PROVIDER_TYPE}`);
  try {
    return parse(providerProperties, resource.Properties ?? {});
  } catch (error) {
    if (!(error instanceof InvalidProperties)) throw error;
    throw new InvalidTemplate(
      error.problems.map((problem) => problemAt(source, [...path, 'Properties', ...problem.path], problem.message)),
    );
  }
}
