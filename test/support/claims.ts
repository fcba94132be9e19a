import { ownerKey } from '../../core/engine/claims/request';
import type { ResourceEvent } from '../../scripts/local/cloudformation/event';
import type { Invocation } from '../../scripts/local/lambda/function';
import type { FaultProxy } from '../../scripts/local/network/fault-proxy';
import type { World } from './world';

const STATE_NAMESPACE = 'cfn-kubernetes';

const headOf = ({ metadata }) => JSON.parse(metadata.annotations?.['cfn-kubernetes/head'] ?? '{}');
const claimSecrets = (world: World, namespace) => world.kube.list('v1', 'Secret', namespace, 'cfn-kubernetes/claim');

/** The heads of a stack's claims, as an administrator would read them. */
export async function claimsOf(world: World, stackId: string | ReadonlySet<string>, namespace = STATE_NAMESPACE) {
  const ids = typeof stackId === 'string' ? new Set([stackId]) : stackId;
  return (await claimSecrets(world, namespace)).map(headOf).filter((head) => ids.has(head.stackId));
}

export async function removeClaims(world: World, stackIds: ReadonlySet<string>, namespace = STATE_NAMESPACE) {
  const theirs = (await claimSecrets(world, namespace)).filter((secret) => stackIds.has(headOf(secret).stackId));
  for (const { metadata } of theirs) await world.kube.delete('v1', 'Secret', namespace, metadata.name);
}

/**
 * Sends an event, and SIGKILLs its invocation when the proxy has seen `requests` more. That request is never passed on.
 * `killed` is false if the invocation ended before then.
 */
export async function sendAndKill(world: World, proxy: FaultProxy, event: ResourceEvent, requests: number) {
  let invocation: Invocation;
  let seen = 0;
  let ended = false;
  const hold = proxy.hold(() => !ended && seen++ === requests);
  void hold.reached.then(() => invocation.kill()).then(() => hold.release('reset'));
  const outcome = await world.send(event, { onStart: (started) => (invocation = started) });
  ended = true;
  return { ...outcome, killed: outcome.status === 'TIMEOUT' };
}

/** Stands for the minutes that pass before Lambda or CloudFormation follows up on a killed invocation. */
export async function ageLease(world: World, event: ResourceEvent, namespace = STATE_NAMESPACE) {
  const name = `turn-${ownerKey({ stackId: event.StackId, logicalId: event.LogicalResourceId })}`;
  const turn = (await world.kube.get('v1', 'Event', namespace, name))?.metadata.annotations?.['cfn-kubernetes/turn'];
  if (!turn) return;
  const annotations = { 'cfn-kubernetes/turn': JSON.stringify({ ...JSON.parse(turn), renewedAt: 1 }) };
  await world.kube.patch('v1', 'Event', namespace, name, { metadata: { annotations } });
}
