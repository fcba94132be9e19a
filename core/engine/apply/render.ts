import { about } from '../../contract/failure';
import { Budget } from '../../objects/budget';
import { displayName } from '../../objects/identity';
import type { KubeObject } from '../../objects/object';
import { spendOnSecrets, substitute } from '../../objects/placeholders';
import type { Body, Item } from '../claims/claim';
import type { Session, SessionOptions } from '../session';

/** The values of a claim's placeholders. Secrets live here and in the objects, never in the claim. */
export interface Values {
  readonly secrets: ReadonlyMap<string, string>;
  readonly outputs: Body['outputs'];
  /** What they are for. */
  readonly items?: readonly Item[];
  /** What the outputs' values may still take. */
  readonly budget?: Budget;
}

const readFromAws: NonNullable<SessionOptions['readSecret']> = async (_name, reference, deadline) =>
  (await import('../../aws/secrets')).readSecret(reference, deadline);

export async function readValues(
  session: Session,
  claim: Pick<Body, 'secrets' | 'outputs'> & Partial<Body>,
): Promise<Values> {
  const secrets = new Map<string, string>();
  const read = session.options.readSecret ?? readFromAws;
  await session.client.each(Object.entries(claim.secrets), async ([name, reference]) => {
    const value = await read(name, reference, session.deadline).catch((error) => {
      throw about(`Secrets.${name}`, error);
    });
    session.options.redactor.add(value);
    secrets.set(name, value);
  });
  const { items, outputs } = claim;
  const budget = new Budget();
  if (secrets.size > 0) items?.forEach(({ content }) => spendOnSecrets(content, secrets, budget));
  return { secrets, outputs, items, budget };
}

/** The object to send for an item. */
export async function render(session: Session, item: Item, values: Values): Promise<KubeObject> {
  let object = item.content as KubeObject;
  // Types come first, so that a secret that looks like a number stays text.
  if (item.untyped) {
    const { object: typed, guessed } = await session.schemas.restoreTypes(object);
    if (guessed.length > 0)
      session.options.log({ action: 'guessed types', object: displayName(item.address), guessed });
    object = typed;
  }
  session.schemas.learn(object);
  object = substitute(object, (kind, name) =>
    kind === 'secret' ? values.secrets.get(name) : values.outputs[name]?.value,
  );
  object = { ...object, metadata: { ...object.metadata, namespace: item.address.namespace } };
  return (await session.driverOf(object)).normalize(object);
}
