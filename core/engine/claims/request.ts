import { digest } from '../../basics/digest';

/** One resource of one stack. */
export interface Owner {
  readonly stackId: string;
  readonly logicalId: string;
}

/** One operation on a resource. A repeated delivery has the same id. */
export interface Request extends Owner {
  readonly id: string;
  /** Sorts a resource's requests as they were issued, however late they arrive. */
  readonly order: string;
  /** In epoch milliseconds. */
  readonly startedAt: number;
  /** The name of the cluster that it goes to, where it has one. */
  readonly home?: string;
}

/** `issuedAt` may be exact to the second only, so the time of arrival breaks ties. */
export function orderOf(issuedAt: number, arrivedAt: number): string {
  return `${new Date(issuedAt).toISOString().slice(0, 19)}/${new Date(arrivedAt).toISOString()}`;
}

export function ownerKey({ stackId, logicalId }: Owner): string {
  return digest([stackId, logicalId]);
}

export function sameOwner(a: Owner, b: Owner): boolean {
  return a.stackId === b.stackId && a.logicalId === b.logicalId;
}

export function stackName(stackId: string): string {
  return /:stack\/([^/]+)/.exec(stackId)?.[1] ?? stackId;
}

export function describeOwner({ stackId, logicalId }: Owner): string {
  return `resource ${logicalId} of stack ${stackName(stackId)}`;
}
