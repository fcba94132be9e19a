import { Failure } from '../../contract/failure';
import { displayName, groupKind, JOB } from '../../objects/identity';
import { evaluateJsonPath } from '../../objects/jsonpath';
import type { KubeObject } from '../../objects/object';
import { Redactor } from '../../objects/redact';
import type { Values } from '../apply/render';
import type { Item, Output } from '../claims/claim';
import type { Session } from '../session';
import { lastStateOf } from './observe';
import type { Unfinished } from './report';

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
  if (producer.ready) return used || groupKind(producer.address) === JOB;
  // A status is final only once the object is ready. Other fields may be what it needs to become so.
  return used && producer.writtenAt !== undefined && !/^\W*status\b|\{\W*status\b/.test(output.jsonPath);
}

/** Gives the output its value, or says what it still waits for. */
export async function takeReading(
  session: Session,
  { name, output, producer }: Reading,
  values: Values,
  live: KubeObject | undefined,
): Promise<Unfinished | undefined> {
  const { address, jsonPath } = output;
  const vanished = !live && producer?.uid !== undefined;
  const object = vanished ? await lastStateOf(session, producer) : live;
  output.value = object && readOutput(values, name, output, object);
  if (output.value !== undefined) return undefined;
  if (vanished) throw new Failure(`Output ${name}: ${displayName(address)} is gone, and left no value at ${jsonPath}.`);
  return {
    address,
    object,
    message: `${object ? `has no value at ${jsonPath}` : 'does not exist'}, for output ${name},`,
  };
}

/** The output's value in this object, or undefined while it has none. */
export function readOutput(
  { secrets }: Values,
  name: string,
  { jsonPath }: Output,
  object: KubeObject,
): string | undefined {
  const value = evaluateJsonPath(jsonPath, groupKind(object) === '/Secret' ? withoutData(object) : object);
  const redactor = new Redactor();
  secrets.forEach((secret) => redactor.add(secret));
  if (value !== undefined && redactor.redact(value) !== value) {
    throw new Failure(`Output ${name}: its value contains one of Secrets`, { remedy: 'Read another field.' });
  }
  return value;
}

function withoutData({ data: _data, ...secret }: KubeObject): KubeObject {
  // kubectl keeps a copy of the data in this annotation.
  const { 'kubectl.kubernetes.io/last-applied-configuration': _copy, ...annotations } =
    secret.metadata.annotations ?? {};
  return { ...secret, metadata: { ...secret.metadata, annotations } };
}
