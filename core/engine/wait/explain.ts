import { type Address, displayName } from '../../objects/identity';
import type { KubeObject } from '../../objects/object';
import type { Session } from '../session';
import { diagnose } from './diagnose';

export interface Unfinished {
  readonly address: Address;
  readonly message: string;
  readonly object?: KubeObject;
}

const EXPLAINED = 3;

/** The reason for a wait that failed or, given when it began, timed out. */
export async function explain(session: Session, unfinished: readonly Unfinished[], since?: number): Promise<string> {
  const after = since === undefined ? '' : ` after ${duration(Date.now() - since)}`;
  const fallback = since === undefined ? '' : 'Check its controller, or raise ServiceTimeout if it needs longer.';
  // Something that merely does not exist yet is more often an effect than the cause.
  const first = [...unfinished].sort((a, b) => Number(!a.object) - Number(!b.object)).slice(0, EXPLAINED);
  const late = session.inGrace(0.5);
  const reasons = await Promise.all(
    first.map(async ({ address, message, object }) => {
      const cause = object && (await diagnose(late, object).catch(() => undefined));
      return `${displayName(address)}: ${message.replace(/\.$/, '')}${after}. ${cause || fallback}`.trim();
    }),
  );
  const others = unfinished.filter((one) => !first.includes(one)).map(({ address }) => displayName(address));
  return [...reasons, ...(others.length > 0 ? [`Also not ready: ${others.join(', ')}.`] : [])].join(' ');
}

function duration(milliseconds: number): string {
  const seconds = Math.round(milliseconds / 1000);
  return seconds < 120 ? `${seconds}s` : `${Math.round(seconds / 60)}m`;
}
