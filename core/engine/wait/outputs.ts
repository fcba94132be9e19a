import { about, Failure } from '../../contract/failure';
import { evaluateJsonPath } from '../../fields/jsonpath';
import { LAST_APPLIED } from '../../fields/server-fields';
import { isHelmRelease } from '../../objects/helm-release';
import { displayName, groupKind, JOB } from '../../objects/identity';
import type { KubeObject } from '../../objects/object';
import { findPlaceholders } from '../../secrets/placeholders';
import { Redactor, spelledOutIn } from '../../secrets/redact';
import type { Output } from '../claims/claim';
import type { Item } from '../claims/item';
import { noteOutput } from '../claims/ledger';
import { producerOf } from '../rules/references';
import type { Unfinished } from '../session/report';
import type { Session } from '../session/session';
import type { Values } from '../write/render';
import { lastStateOf } from './observe';

const STATUS = /^\W*status\b|\{\W*status\b/;

/** An output, and its place in the rollout. */
export interface Reading {
  readonly name: string;
  readonly output: Output;
  /** The item that it reads, if it reads one of the list. */
  readonly producer?: Item;
  /** An object of the list has its placeholder. */
  readonly used: boolean;
}

/** Outputs are read when everything is ready, but sooner where an object needs one or a Job may vanish. */
export function isDue({ output, producer, used }: Reading, allReady: boolean): boolean {
  if (output.value !== undefined) return false;
  if (allReady || !producer) return allReady || used;
  if (producer.progress.ready) return used || groupKind(producer.address) === JOB;
  // A status is final only once the object is ready. Other fields may be what it needs to become so.
  return used && producer.progress.writtenAt !== undefined && !STATUS.test(output.jsonPath);
}

/** Gives the output its value, or says what it still waits for. */
export async function takeReading(
  session: Session,
  { name, output, producer }: Reading,
  values: Values,
  live: KubeObject | undefined,
): Promise<Unfinished | undefined> {
  const { address, jsonPath } = output;
  const vanished = !live && producer?.ownership.uid !== undefined;
  const object = vanished ? await lastStateOf(session, producer) : live;
  noteOutput(output, object && readOutput(values, name, output, object));
  if (output.value !== undefined) return undefined;
  if (vanished) throw new Failure(`Output ${name}: ${displayName(address)} is gone, and left no value at ${jsonPath}.`);
  return {
    address,
    object,
    message: `${object ? `has no value at ${jsonPath}` : 'does not exist'}, for output ${name},`,
  };
}

/** The output's value in this object, or undefined while it has none. */
export function readOutput(values: Values, name: string, output: Output, object: KubeObject): string | undefined {
  try {
    const value = valueIn(groupKind(object) === '/Secret' ? withoutData(object) : object, output, values);
    if (value === undefined) return undefined;
    values.budget.spend(value.length, 'this output');
    if (!holdsSecret(values, output, object, value)) return value;
    throw new Failure('its value contains one of Secrets', { remedy: 'Read another field.' });
  } catch (error) {
    throw about(`Output ${name}`, error);
  }
}

/** A resource's outputs share the limit on reads. */
function valueIn(object: KubeObject | undefined, { jsonPath }: Output, { outputs }: Values): string | undefined {
  return evaluateJsonPath(jsonPath, object, 1 / Math.max(1, Object.keys(outputs).length));
}

/** Only this resource's secrets, whatever else the session's redactor has learnt. */
const redactors = new WeakMap<Values, Redactor>();

/** A secret may happen to equal a name. What the template or the object's name spells out is therefore no secret. */
function holdsSecret(values: Values, output: Output, object: KubeObject, value: string): boolean {
  const { secrets, items } = values;
  if (secrets.size === 0 || isHelmRelease(object)) return false;
  const written = valueIn(producerOf(output, items)?.wanted.content, output, values);
  if (findPlaceholders(written).secrets.size > 0) return true;

  const isPublic = spelledOutIn(() =>
    JSON.stringify([output.address, items.map((one) => [one.address, one.wanted.content])]),
  );
  // An address that a controller reports often shares a domain or a region with a secret that names a host.
  if (STATUS.test(output.jsonPath) && !/\bmessage\b/.test(output.jsonPath)) {
    const wholes = [...secrets.values()].flatMap((secret) => [secret.trim(), Buffer.from(secret).toString('base64')]);
    if (!wholes.some((whole) => value.toLowerCase().includes(whole.toLowerCase()))) return false;
  }
  if (!redactors.has(values)) redactors.set(values, new Redactor(secrets.values()));
  return redactors.get(values)!.redact(value, isPublic) !== value;
}

function withoutData({ data: _data, ...secret }: KubeObject): KubeObject {
  // kubectl keeps a copy of the data in this annotation.
  const { [LAST_APPLIED]: _copy, ...annotations } = secret.metadata.annotations ?? {};
  return { ...secret, metadata: { ...secret.metadata, annotations } };
}
