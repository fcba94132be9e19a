import { CORE_SCHEMA, loadAll, mergeTag, YAMLException } from 'js-yaml';
import * as v from 'valibot';
import { Failure } from '../contract/failure';

const text = v.nullish(v.string());

const clusterSchema = v.looseObject({
  server: text,
  'certificate-authority': text,
  'certificate-authority-data': text,
  'insecure-skip-tls-verify': v.nullish(v.boolean()),
  'tls-server-name': text,
  'proxy-url': text,
});

const userSchema = v.looseObject({
  token: text,
  tokenFile: text,
  'token-file': text,
  'client-certificate': text,
  'client-certificate-data': text,
  'client-key': text,
  'client-key-data': text,
  exec: v.nullish(
    v.looseObject({
      command: v.string(),
      env: v.nullish(v.array(v.object({ name: v.string(), value: v.string() }))),
    }),
  ),
});

const contextSchema = v.object({ cluster: text, user: text });

const kubeconfigSchema = v.object({
  'current-context': text,
  contexts: v.nullish(v.array(v.object({ name: v.string(), context: v.nullish(contextSchema, {}) })), []),
  clusters: v.nullish(v.array(v.object({ name: v.string(), cluster: v.nullish(clusterSchema, {}) })), []),
  users: v.nullish(v.array(v.object({ name: v.string(), user: v.nullish(userSchema, {}) })), []),
});

export type Kubeconfig = v.InferOutput<typeof kubeconfigSchema>;

/** One context's cluster and user, in a kubeconfig's own keys. */
export interface KubeContext {
  readonly name: string;
  readonly cluster: v.InferOutput<typeof clusterSchema>;
  readonly user: v.InferOutput<typeof userSchema>;
}

/** Errors give a place and never the text, which holds credentials. */
export function parseKubeconfig(yaml: string, subject: string): Kubeconfig {
  const result = v.safeParse(kubeconfigSchema, parseYaml(yaml, subject) ?? {});
  if (result.success) return result.output;
  const path = v.getDotPath(result.issues[0]);
  throw new Failure(
    `${subject} is not a kubeconfig: ${path ? `${path} is missing or has the wrong type` : 'it is not a mapping'}`,
    {
      remedy: 'It should hold what "kubectl config view --minify --flatten" prints.',
    },
  );
}

function parseYaml(yaml: string, subject: string): unknown {
  try {
    return loadAll(yaml, { schema: CORE_SCHEMA.withTags(mergeTag) }).find((document) => document !== null);
  } catch (error) {
    const line = error instanceof YAMLException && error.mark ? ` (line ${error.mark.line + 1})` : '';
    throw new Failure(`${subject} is not valid YAML or JSON${line}`);
  }
}

/** Merges as kubectl does: the first kubeconfig to set a name wins. */
export function chooseContext(
  configs: readonly Kubeconfig[],
  wanted: string | undefined,
  subject: string,
): KubeContext {
  const contexts = configs.flatMap((config) => config.contexts);
  const name = wanted ?? configs.map((config) => config['current-context']).find(Boolean);
  const context = contexts.find((entry) => entry.name === name)?.context;
  if (!name || !context) {
    const names = [...new Set(contexts.map((entry) => entry.name))].join(', ');
    throw new Failure(`${subject} has no ${name ? `context "${name}"` : 'current context'}`, {
      remedy: names ? `Choose one of its contexts: ${names}.` : undefined,
    });
  }
  const cluster = configs.flatMap((config) => config.clusters).find((entry) => entry.name === context.cluster)?.cluster;
  const user = configs.flatMap((config) => config.users).find((entry) => entry.name === context.user)?.user;
  if (!cluster) throw new Failure(`${subject} lacks the cluster "${context.cluster}" of context "${name}"`);
  if (context.user && !user) throw new Failure(`${subject} lacks the user "${context.user}" of context "${name}"`);
  return { name, cluster, user: user ?? {} };
}
