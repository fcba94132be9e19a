import { randomUUID } from 'node:crypto';
import { Budget } from '../../basics/budget';
import { about } from '../../contract/failure';
import { type Configuration, withChecksum } from '../../objects/configuration';
import { displayName, identity } from '../../objects/identity';
import { withMirror } from '../../objects/images';
import type { KubeObject } from '../../objects/object';
import { retypedAt } from '../../schemas/retype';
import { spendOnSecrets, substitute } from '../../secrets/placeholders';
import type { Claim } from '../claims/claim';
import type { Item } from '../claims/item';
import { configurationIn } from '../rules/restarts';
import type { Session, SessionOptions } from '../session/session';

/** The values of a claim's placeholders. Secrets live here and in the objects, never in the claim. */
export interface Values extends Pick<Claim, 'items' | 'outputs'> {
  readonly secrets: ReadonlyMap<string, string>;
  /** The items that a workload's `restartOn` names. */
  readonly configurationOf: (workload: Item) => Item[];
  /** What the outputs' values may still take. */
  readonly budget: Budget;
}

const readFromAws: NonNullable<SessionOptions['readSecret']> = async (_name, reference, deadline) =>
  (await import('../../aws/secrets')).readSecret(reference, deadline);

export async function readValues(session: Session, claim: Claim): Promise<Values> {
  return valuesOf(claim, await readSecrets(session, claim.secrets));
}

export async function readSecrets(session: Session, references: Claim['secrets']): Promise<Map<string, string>> {
  const secrets = new Map<string, string>();
  const read = session.options.readSecret ?? readFromAws;
  await session.client.each(Object.entries(references), async ([name, reference]) => {
    const value = await read(name, reference, session.deadline).catch((error) => {
      throw about(`Secrets.${name}`, error);
    });
    session.options.redactor.add(value);
    secrets.set(name, value);
  });
  return secrets;
}

export function valuesOf(
  { items, outputs }: Pick<Claim, 'items' | 'outputs'>,
  secrets: ReadonlyMap<string, string>,
): Values {
  const budget = new Budget();
  if (secrets.size > 0) items.forEach(({ wanted }) => spendOnSecrets(wanted.content, secrets, budget));
  return { secrets, outputs, items, budget, configurationOf: configurationIn(items) };
}

/** The object to send for an item. */
export async function render(session: Session, item: Item, values: Values): Promise<KubeObject> {
  let object = item.wanted.content as KubeObject;
  // Types come first, so that a secret that looks like a number stays text.
  if (item.wanted.untyped) {
    const { object: typed, guessed } = await session.schemas.restoreTypes(object);
    if (guessed.length > 0)
      session.options.log({ action: 'guessed types', object: displayName(item.address), guessed });
    object = typed;
  } else if (item.wanted.parameters) {
    object = retypedAt(object, item.wanted.parameters, await session.schemas.restoreTypes(object));
  }
  session.schemas.learn(object);
  object = substitute(object, (kind, name) =>
    kind === 'secret' ? values.secrets.get(name) : values.outputs[name]?.value,
  );
  object = { ...object, metadata: { ...object.metadata, namespace: item.address.namespace } };
  if (item.wanted.mirror) object = withMirror(object, item.wanted.mirror);
  if (item.wanted.restartOn) object = withChecksum(object, await configurationFor(session, item, values));
  return (await session.driverOf(object)).normalize(object);
}

/** The data is the claim's and not the cluster's, so neither an edit by hand nor the order of a rollback matters. */
async function configurationFor(session: Session, workload: Item, values: Values): Promise<Configuration[]> {
  const sources = values.configurationOf(workload);
  const live = await session.objects.readMany(workload.wanted.restartOn ?? [], 'metadata');
  return Promise.all(
    sources.map(async (source) => ({
      object: await render(session, source, values),
      uid: live.get(identity(source.address))?.metadata.uid ?? source.ownership.uid ?? randomUUID(),
    })),
  );
}
