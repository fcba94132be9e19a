import { prerequisitesOf, resourceGraph } from '../../../core/cloudformation/template/graph';
import { isCustomResource } from '../../../core/cloudformation/template/template';
import { expandedTemplate, TEMPLATE_NAMES } from './sources';

// A resource of any other AWS type is taken to be needed by every custom resource, so a new one is checked by default.
const NEEDED_BY_NONE = ['AWS::Events::Rule', 'AWS::Lambda::Permission'];

/** What only some custom resources need, with those that do. */
const NEEDED_BY = {
  'quickstart.yaml': {
    Platform: ['App', 'Restore', 'GitOps'],
    Restore: ['App', 'BackupPlan', 'GitOps'],
    Velero: ['RestoreRoom', 'Restore', 'BackupPlan'],
    ArgoCd: ['GitOps'],
    RestoreRoom: ['Restore'],
    RestoreAccess: ['Restore'],
    ...Object.fromEntries(
      ['BackupBucket', 'BackupBucketPolicy', 'VeleroRole', 'VeleroIdentity'].map((id) => [
        id,
        ['Velero', 'Restore', 'BackupPlan'],
      ]),
    ),
    Insights: [],
    InsightsRole: [],
  },
};

/** Each `RESOURCE needs OTHER` that CloudFormation would be free to break, with all conditions true or all false. */
function unguarded(template, neededBy = {}) {
  return [true, false].flatMap((conditions) => {
    const graph = resourceGraph(template, () => conditions);
    const typeOf = (id) => template.Resources[id].Type;
    const needs = (id, other) =>
      neededBy[other]?.includes(id) ?? !(isCustomResource(typeOf(other)) || NEEDED_BY_NONE.includes(typeOf(other)));
    const ids = [...graph.keys()];
    return ids
      .filter((id) => isCustomResource(typeOf(id)))
      .flatMap((id) => {
        const deletedLater = prerequisitesOf(graph, id);
        return ids.filter((other) => needs(id, other) && !deletedLater.has(other)).map((o) => `${id} needs ${o}`);
      });
  });
}

test.each(TEMPLATE_NAMES)('%s deletes nothing before a custom resource that needs it', (name) => {
  expect(unguarded(expandedTemplate(name).template, NEEDED_BY[name])).toEqual([]);
});

test.each([
  ['quickstart.yaml', 'Cluster', 'App needs PrivateRoute'],
  ['quickstart.yaml', 'Provider', 'App needs ProviderAccess'],
  ['quickstart.yaml', 'App', 'App needs Platform'],
  ['quickstart.yaml', 'Restore', 'Restore needs RestoreAccess'],
  ['examples/closed-vpc.yaml', 'Provider', 'Settings needs S3Endpoint'],
])('the check notices when in %s, %s loses its DependsOn', (name, id, finding) => {
  const template = structuredClone(expandedTemplate(name).template);
  delete template.Resources[id].DependsOn;
  expect(unguarded(template, NEEDED_BY[name])).toContain(finding);
});

test("the provider's own stack keeps the function's role, log group and access entry as long as the function", () => {
  const graph = resourceGraph(expandedTemplate('provider.yaml').template);
  expect([...prerequisitesOf(graph, 'Provider')].sort()).toEqual(['ProviderAccess', 'ProviderLogs', 'ProviderRole']);
});
