import { stripVTControlCharacters } from 'node:util';
import { addressOf, groupKind, identity, JOB } from '../../objects/identity';
import { field, type KubeObject } from '../../objects/object';
import { containersOf, crashOf } from '../../readiness/containers';
import { podsOf } from '../session/pods';
import type { ContainerLog, Evidence, Unfinished } from '../session/report';
import type { Session } from '../session/session';
import { fetchLogs, LOGS_MS, type RawLog, TAIL_LINES } from './container-logs';
import type { Quoter } from './quoter';

/** An object's crashed pods and their logs, taken while they were still there. */
export interface Saved {
  readonly object: KubeObject;
  readonly pods: readonly KubeObject[];
  readonly logs: readonly RawLog[];
  /** The kubelet has used up the time for logs, and is not asked again. */
  readonly wasSlow: boolean;
}

/** By operation, whose sessions all have the same options, and then by object. */
const savedBy = new WeakMap<object, Map<string, Saved>>();

/** The failing containers' logs, fit to be shown. */
export async function lastWordsOf(
  session: Session,
  current: readonly KubeObject[],
  quoting: Promise<Quoter>,
  saved?: Saved,
): Promise<Pick<Evidence, 'pods' | 'logs'>> {
  const [fresh, { redactor }] = await Promise.all([saved?.wasSlow ? [] : fetchLogs(session, current), quoting]);
  const hasFreshCrash = current.some(hasCrashed) && fresh.some(({ text }) => text);
  const { pods, logs } = saved && !hasFreshCrash ? saved : { pods: current, logs: fresh };
  const clean = ({ text, ...log }: RawLog): ContainerLog => {
    if (typeof redactor === 'string') {
      return { ...log, lines: [], problem: log.problem ?? `is withheld, as a Secret that it may show ${redactor}` };
    }
    const redact = (part: string): string => redactor.redact(session.options.redactor.redact(part));
    // Twice, as a secret may hold control characters, or be broken up by them.
    const lines = redact(withoutControls(redact(stripVTControlCharacters(text)))).split('\n');
    return { ...log, lines: lines.filter((line) => line.trim()).slice(-TAIL_LINES) };
  };
  return { pods, logs: logs.map(clean) };
}

function withoutControls(text: string): string {
  return text
    .replace(/\r\n?|[\u2028\u2029]/g, '\n')
    .replaceAll('\t', ' ')
    .replace(/(?!\n)[\p{Cc}\p{Bidi_Control}]/gu, '');
}

/** A Job's pods go with it under a TTL, and at its failure if they restart in place or are past its deadline. */
export function losesItsPods(object: KubeObject): boolean {
  const spec = field<Record<string, unknown>>(object, 'spec');
  const restartsInPlace = field(spec, 'template', 'spec', 'restartPolicy') === 'OnFailure';
  const hasLimit = (spec?.ttlSecondsAfterFinished ?? spec?.activeDeadlineSeconds) !== undefined;
  return groupKind(object) === JOB && (restartsInPlace || hasLimit);
}

/** Takes the logs of an object's crashed pods now, for a diagnosis that comes when they are gone. It never throws. */
export async function saveLastWords(session: Session, object: KubeObject): Promise<void> {
  const address = addressOf(object);
  const before = savedFor(session, { address, object });
  if (before?.wasSlow) return;
  const brief = session.within(LOGS_MS);
  const pods = (await podsOf(brief, object).catch(() => [])).filter(hasCrashed);
  if (pods.length === 0 || crashesOf(pods) === crashesOf(before?.pods ?? [])) return;
  const logs = await fetchLogs(brief, pods);
  const kept = before && logs.some(({ problem }) => problem) ? before : { object, pods, logs };
  const all = savedBy.get(session.options) ?? new Map<string, Saved>();
  savedBy.set(session.options, all.set(identity(address), { ...kept, wasSlow: brief.deadline.passed }));
}

export function savedFor(session: Session, { address, object }: Omit<Unfinished, 'message'>): Saved | undefined {
  const saved = savedBy.get(session.options)?.get(identity(address));
  return !object || object.metadata.uid === saved?.object.metadata.uid ? saved : undefined;
}

function hasCrashed(pod: KubeObject): boolean {
  return containersOf(pod).some(crashOf);
}

function crashesOf(pods: readonly KubeObject[]): string {
  return JSON.stringify(pods.map((pod) => [pod.metadata.uid, containersOf(pod).map(crashOf)]));
}
