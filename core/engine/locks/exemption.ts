import { isDeepStrictEqual } from 'node:util';
import { Failure, messageOf } from '../../contract/failure';
import type { Terms } from '../../kube/client';
import { BRIEFLY, hasCode, ignoreNotFound } from '../../kube/errors';
import { accept } from '../../kube/objects';
import { retry } from '../../net/retry';
import { type Address, addressOf, displayName, identity } from '../../objects/identity';
import { parentOf } from '../../objects/marks';
import { field, type KubeObject } from '../../objects/object';
import { among } from '../claims/listing';
import { type Owner, stackName } from '../claims/request';
import type { Session } from '../session/session';

const API_VERSION = 'admissionregistration.k8s.io/v1';
const KINDS = ['ValidatingWebhookConfiguration', 'MutatingWebhookConfiguration'];
// Stored in users' clusters while an event runs: see docs/stored-format.md.
const CONDITION = 'cfn-kubernetes-records';
const RELEASE_RECORD = 'sh.helm.release.v1.';

interface Webhook {
  name: string;
  clientConfig: { service?: { namespace: string; name: string } };
  matchConditions?: { name: string; expression: string }[];
}

/**
 * A webhook that is down may refuse the very records that an event must write before it can remove or repair that
 * webhook. If it is the stack's own, it gets a match condition that passes those records by, until the event ends.
 * An event that may follow a killed one also removes what that has left.
 */
export async function withRecordsExempt<T>(
  session: Session,
  owner: Owner,
  work: (session: Session) => Promise<T>,
  mayFollowKill: () => boolean,
): Promise<T> {
  const exempted = new Map<string, Address>();
  const { stateNamespace } = session.options;
  const expression = [
    `!(has(request.namespace) && request.namespace == ${JSON.stringify(stateNamespace)})`,
    `!(request.resource.resource == "secrets" && has(request.name) && request.name.startsWith("${RELEASE_RECORD}"))`,
  ].join(' && ');

  const onWebhookDown: Terms['onWebhookDown'] = async (name, path) => {
    if (!path.includes(`/namespaces/${stateNamespace}/`) && !path.includes(`/secrets/${RELEASE_RECORD}`)) return false;
    const own = await ownConfigurations(session, owner, name);
    for (const configuration of own) {
      exempted.set(identity(addressOf(configuration)), addressOf(configuration));
      await setCondition(session, addressOf(configuration), (webhook) => webhook.name === name && expression);
    }
    return own.length > 0;
  };

  try {
    return await work(session.with({ onWebhookDown }));
  } finally {
    const left = mayFollowKill() ? await exemptConfigurations(session.inGrace(0.5)).catch(() => []) : [];
    for (const address of left) exempted.set(identity(address), address);
    for (const address of exempted.values()) {
      await setCondition(session.inGrace(1), address, () => undefined).catch((error: unknown) =>
        session.options.log({ action: 'exemption not removed', object: displayName(address), why: messageOf(error) }),
      );
    }
  }
}

/** Their managers show the condition, so no whole configuration is read. */
async function exemptConfigurations(session: Session): Promise<Address[]> {
  const client = session.client.with({ mayBeDenied: true });
  const found: Address[] = [];
  for (const kind of KINDS) {
    const path = `/apis/${API_VERSION}/${kind.toLowerCase()}s`;
    const { items } = await client.json<{ items: KubeObject[] | null }>({ path, accept: accept('metadata', 'List') });
    const exempt = items?.filter(({ metadata }) => JSON.stringify(metadata.managedFields ?? []).includes(CONDITION));
    found.push(...(exempt ?? []).map(({ metadata: { name } }) => ({ apiVersion: API_VERSION, kind, name })));
  }
  return found;
}

/** Those that have this webhook, where the stack lists them or the Service behind it. */
async function ownConfigurations(session: Session, owner: Owner, name: string): Promise<KubeObject[]> {
  const lists = await Promise.all(KINDS.map((kind) => session.objects.list({ apiVersion: API_VERSION, kind }, {})));
  // The command locks a stack by its name alone.
  const isOurs = ({ stackId }: Owner): boolean => [stackId, stackName(stackId)].includes(owner.stackId);
  const isListed = among((await session.claims.list()).filter(isOurs).map(({ objectPrints }) => objectPrints));
  return lists.flat().filter((configuration) => {
    const webhook = field<Webhook[]>(configuration, 'webhooks')?.find((one) => one.name === name);
    const service = webhook?.clientConfig.service;
    const parts = [
      addressOf(configuration),
      parentOf(configuration),
      service && { apiVersion: 'v1', kind: 'Service', ...service },
    ];
    return webhook && parts.some((address) => address && isListed(identity(address)));
  });
}

/** `expressionFor` gives a webhook's expression, false to leave it as it is, or undefined to remove the condition. */
async function setCondition(
  session: Session,
  address: Address,
  expressionFor: (webhook: Webhook) => string | false | undefined,
): Promise<void> {
  await retry(session.deadline, async () => {
    const live = await session.objects.read(address);
    const changed = structuredClone(live);
    for (const webhook of field<Webhook[]>(changed, 'webhooks') ?? []) {
      const expression = expressionFor(webhook);
      if (expression === false) continue;
      const others = webhook.matchConditions?.filter(({ name }) => name !== CONDITION) ?? [];
      webhook.matchConditions = expression ? [...others, { name: CONDITION, expression }] : others;
    }
    if (!changed || isDeepStrictEqual(changed, live)) return;
    await session.objects.replace(changed).catch((error: unknown) => {
      if (hasCode(error, 409)) throw new Failure(error.problem, { retryForMs: BRIEFLY });
      ignoreNotFound(error);
    });
  });
}
