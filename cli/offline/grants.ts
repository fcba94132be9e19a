import type { Evaluator } from '../../core/cloudformation/template/evaluate';
import { referencesIn } from '../../core/cloudformation/template/references';
import type { TemplatePath } from '../../core/cloudformation/template/template';
import { HELM_ARCHIVES, HELM_RESOURCE_TYPE } from '../../core/contract/helm';
import { PROVIDER_ACTIONS, PROVIDER_VARIABLES, type ProviderFeature } from '../../core/contract/provider';
import { isMapping, type Mapping } from '../../core/contract/schema';
import { field } from '../../core/objects/object';
import { providerOf } from '../template/selection';
import { marker, withMarkers } from '../template/unknowns';
import { Arns, matchesGlob, mayCover } from './arns';
import type { Mistake, Outline } from './outline';

/** Something in AWS that a resource has the function read. */
interface Need {
  readonly path: TemplatePath;
  /** What is read, if the property at `path` does not name it. */
  readonly subject?: string;
  readonly feature: keyof typeof SETTINGS;
  /** The forms that its ARN may have. */
  readonly arns: readonly string[];
}

/** The provider's property that grants each feature. */
const SETTINGS = {
  secrets: 'SecretArns',
  parameters: 'ParameterArns',
  s3Objects: 'ObjectArns',
  ecrPull: 'RepositoryArns',
  assumeRole: 'RoleArns',
} satisfies Partial<Record<ProviderFeature, string>>;

/** Only a range of versions needs it. */
const OPTIONAL_ACTION = 'ecr:ListImages';

const POLICY_TYPES = ['AWS::IAM::Policy', 'AWS::IAM::RolePolicy', 'AWS::IAM::ManagedPolicy'];
const RESOURCE_POLICY_TYPES = ['AWS::S3::BucketPolicy', 'AWS::SecretsManager::ResourcePolicy'];
const GRANTS_NO_READING = /:policy\/service-role\/AWSLambda(Basic|VPCAccess)ExecutionRole$/;

/** What the function's role certainly may not read. Where a policy is not in the template, anything may be granted. */
export function missingGrants(evaluator: Evaluator, outline: Outline): Mistake[] {
  const provider = providerOf(evaluator, outline.id);
  const statements = provider && statementsOf(evaluator, provider);
  if (!statements) return [];
  const arns = new Arns(evaluator);
  const allows = (action: string, need: Need): boolean =>
    grants(statements, arns, action, (pattern) =>
      need.arns.some((arn) => mayCover(pattern, arn) || (!arn.includes('<') && arns.isSpare(pattern))),
    );
  const variables = field(withMarkers(evaluator.properties(provider)), 'Environment', 'Variables');
  return [...needsOf(outline.properties, arns), ...helmArchive(outline, variables, arns)].flatMap((need) => {
    const lacking = PROVIDER_ACTIONS[need.feature].filter(
      (action) => action !== OPTIONAL_ACTION && !allows(action, need),
    );
    if (lacking.length === 0) return [];
    const suffix =
      need.feature === 'secrets' ? '. That of a secret ends in "-" and six characters, or in "-??????"' : '';
    const message = `is not granted: the role of ${provider} lacks ${lacking.join(' and ')} on it. Add its ARN to ${SETTINGS[need.feature]}${suffix}`;
    return [
      { path: need.path, message: need.subject ? `${need.subject} ${message}.` : message, isPredicate: !need.subject },
    ];
  });
}

/** Whether the function's role certainly has this action on nothing. */
export function lacksEverywhere(evaluator: Evaluator, provider: string, action: string): boolean {
  const statements = statementsOf(evaluator, provider);
  return statements !== undefined && !grants(statements, new Arns(evaluator), action, () => true);
}

function grants(statements: unknown[], arns: Arns, action: string, covers: (pattern: string) => boolean): boolean {
  return statements.some((statement) => {
    if (!isMapping(statement)) return true;
    // A statement with NotAction or NotResource has neither of these.
    const { Effect, Action = '*', Resource = '*' } = statement;
    const isAbout = (pattern: string): boolean => matchesGlob(pattern.toLowerCase(), action.toLowerCase());
    return Effect !== 'Deny' && arns.patternsIn(Action).some(isAbout) && arns.patternsIn(Resource).some(covers);
  });
}

/** Undefined if they cannot all be known. One that a parameter decides on is text. */
function statementsOf(evaluator: Evaluator, provider: string): unknown[] | undefined {
  const { Resources } = evaluator.source.template;
  const uses = (value: unknown): string[] => referencesIn(value, []).map(({ name }) => name);
  const role = uses(Resources[provider]?.Properties?.Role).find((name) => Resources[name]?.Type === 'AWS::IAM::Role');
  if (!role) return undefined;
  const propertiesOf = (id: string): Mapping => withMarkers(evaluator.properties(id));
  const { Policies = [], ManagedPolicyArns = [] } = propertiesOf(role);
  const managed = [ManagedPolicyArns].flat().filter((arn) => !GRANTS_NO_READING.test(String(arn)));
  const attached = [...evaluator.graph().keys()].filter((id) => {
    const { Type, Properties } = Resources[id]!;
    const namesRole = [...POLICY_TYPES, ...RESOURCE_POLICY_TYPES].includes(Type) && uses(Properties).includes(role);
    return namesRole || (POLICY_TYPES.includes(Type) && managed.includes(marker(id)));
  });
  if (managed.some((arn) => !attached.map(marker).includes(String(arn)))) return undefined;
  return [...[Policies].flat(), ...attached.map(propertiesOf)].flatMap((policy) => {
    const document = field(policy, 'PolicyDocument') ?? field(policy, 'ResourcePolicy');
    return field(document, 'Statement') ?? 'unknown';
  });
}

function helmArchive({ type }: Outline, variables: unknown, arns: Arns): Need[] {
  const folder = String(field(variables, PROVIDER_VARIABLES.helmMirror)).replace(/\/+$/, '');
  const found = arns.ofObject(`${folder}/helm-v${HELM_ARCHIVES.version}-linux-amd64.tar.gz`);
  if (type !== HELM_RESOURCE_TYPE || found.length === 0) return [];
  return [{ path: ['ServiceToken'], subject: "Helm's archive at HELM_MIRROR", feature: 's3Objects', arns: found }];
}

function needsOf(properties: Mapping, arns: Arns): Need[] {
  const { Secrets, Objects, Chart, Repository, Credentials } = properties;
  const need = (feature: Need['feature'], path: TemplatePath, arnsOf: (text: string) => string[]): Need[] => {
    const value = field(properties, ...path);
    const found = typeof value === 'string' ? arnsOf(value) : [];
    return found.length > 0 ? [{ path, feature, arns: found }] : [];
  };
  const references = [
    ...Object.keys(isMapping(Secrets) ? Secrets : {}).map((name) => ['Secrets', name]),
    ['Credentials'],
  ];
  const downloads = [...(Array.isArray(Objects) ? Objects : []).map((_, at) => ['Objects', at, 'source']), ['Chart']];
  const inRepository = (chart: string): string =>
    Repository ? `${String(Repository).replace(/\/$/, '')}/${chart}` : chart;
  return [
    ...references.flatMap((path) => [
      ...need('secrets', [...path, 'SecretId'], (id) => arns.ofSecret(id)),
      ...need('parameters', [...path, 'Parameter'], (name) => arns.ofParameter(name)),
    ]),
    ...need('secrets', ['Cluster', 'KubeconfigSecret'], (id) => arns.ofSecret(id)),
    ...need('assumeRole', ['Cluster', 'RoleArn'], (arn) => [arn]),
    ...downloads.flatMap((path) => need('s3Objects', path, (url) => arns.ofObject(url))),
    ...(Credentials ? [] : need('ecrPull', ['Chart'], () => arns.ofRepository(inRepository(String(Chart))))),
  ];
}
