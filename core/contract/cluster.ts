import * as v from 'valibot';
import { secretReference } from './common';
import { choice, fields, flag, isMapping, list, mapping, oneOf, text, withKeyOr } from './schema';

const MAX_NODE_POOLS = 100;

/** These values become parts of URLs, so each has a strict form. */
const like = (pattern: RegExp, description: string): v.GenericSchema<string> =>
  v.pipe(v.string(`must be ${description}`), v.regex(pattern, `must be ${description}`));

const name = like(
  /^[a-z]([-a-z0-9]{0,38}[a-z0-9])?$/,
  'at most 40 lower-case letters, digits and "-", starting with a letter and not ending with "-"',
);
const uuid = like(/^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/, 'a UUID');

const count = v.pipe(
  v.custom<number | string>(
    (value) => typeof value !== 'object' && /^\d{1,4}$/.test(String(value)),
    'must be a whole number from 0 to 9999',
  ),
  v.transform(Number),
);

const nodePool = v.pipe(
  fields({ Name: name, MachineType: text, Count: count, MinCount: v.optional(count), MaxCount: v.optional(count) }),
  v.check(
    (pool) => (pool.MinCount === undefined) === (pool.MaxCount === undefined),
    'needs MinCount and MaxCount together, or neither',
  ),
  v.check(
    ({ Count, MinCount = Count, MaxCount = Count }) => !(Count < MinCount || Count > MaxCount),
    'needs a Count from MinCount to MaxCount',
  ),
);

const everyCloud = {
  ServiceToken: v.optional(v.unknown()),
  ServiceTimeout: v.optional(v.unknown()),
  Name: name,
  // YAML reads an unquoted 1.40 as 1.4.
  Version: like(/^1\.\d\d+(\.\d+(-(gke|do)\.\d+)?)?$/, "a version in quotes, such as '1.35' or '1.35.2'"),
  NodePools: v.pipe(
    list(nodePool),
    v.minLength(1, 'must have at least one pool'),
    v.maxLength(MAX_NODE_POOLS, `must have at most ${MAX_NODE_POOLS} pools`),
    v.check((pools) => new Set(pools.map((pool) => pool.Name)).size === pools.length, 'has two pools of one name'),
  ),
  DeletionProtection: v.optional(flag, false),
};

const federation = fields({
  WorkloadIdentityProvider: like(
    /^projects\/\d+\/locations\/global\/workloadIdentityPools\/[-a-z0-9]+\/providers\/[-a-z0-9]+$/,
    'projects/NUMBER/locations/global/workloadIdentityPools/POOL/providers/PROVIDER',
  ),
  ServiceAccount: like(/^[\w.-]+@[a-z0-9.-]+\.gserviceaccount\.com$/, "a service account's email address"),
});

const gkeAccess = {
  Cloud: v.literal('gcp'),
  Project: like(/^[a-z0-9][-a-z0-9.:]{0,99}$/, "a project's ID"),
  Location: like(/^[a-z]+-[a-z]+\d+(-[a-z])?$/, 'a region or zone, such as europe-west1 or europe-west1-b'),
  Name: name,
  Credentials: withKeyOr(['WorkloadIdentityProvider', 'ServiceAccount'], federation, secretReference),
};

const doksAccess = { Cloud: v.literal('digitalocean'), Name: name, Credentials: secretReference };

const gkeProperties = fields({
  ...everyCloud,
  ...gkeAccess,
  Network: v.optional(text),
  Subnetwork: v.optional(text),
  ReleaseChannel: v.optional(choice(['RAPID', 'REGULAR', 'STABLE', 'EXTENDED'])),
});

const doksProperties = fields({
  ...everyCloud,
  ...doksAccess,
  Region: like(/^[a-z]+\d+$/, 'a region, such as fra1'),
  VpcUuid: v.optional(uuid),
  HighAvailability: v.optional(flag, false),
});

const unknownCloud = v.pipe(mapping, v.object({ Cloud: choice(['gcp', 'digitalocean']) }, 'is required'));

function byCloud<G extends v.GenericSchema, D extends v.GenericSchema>(gcp: G, digitalocean: D): v.LazySchema<G | D> {
  return oneOf<G | D>([gcp, digitalocean], (value) => {
    const cloud = isMapping(value) && value.Cloud;
    return cloud === 'gcp' ? gcp : cloud === 'digitalocean' ? digitalocean : (unknownCloud as never);
  });
}

export const clusterProperties = byCloud(gkeProperties, doksProperties);

/** What a `Reference` holds: where the cluster is, the cloud's id for it, and where the credentials are. */
export const clusterLocator = byCloud(v.object({ ...gkeAccess, Id: text }), v.object({ ...doksAccess, Id: uuid }));

export type ClusterProperties = v.InferOutput<typeof clusterProperties>;
export type GkeProperties = v.InferOutput<typeof gkeProperties>;
export type DoksProperties = v.InferOutput<typeof doksProperties>;
export type GkeAccess = v.InferOutput<v.ObjectSchema<typeof gkeAccess, undefined>>;
export type DoksAccess = v.InferOutput<v.ObjectSchema<typeof doksAccess, undefined>>;
export type ClusterLocator = v.InferOutput<typeof clusterLocator>;
export type NodePoolProperties = v.InferOutput<typeof nodePool>;
