import { mapStrings } from '../../basics/tree';
import { field, type KubeObject } from '../../objects/object';
import { podTrouble } from '../../readiness/pod-trouble';
import { byLatest, podsOf, selectedBy } from '../session/pods';
import { clipped, type ContainerLog, type Evidence, type Unfinished } from '../session/report';
import type { Session } from '../session/session';
import { LOGS_MS } from './container-logs';
import { lastWordsOf, type Saved, savedFor } from './last-words';
import { Quoter } from './quoter';

const QUOTED_LINES = 5;
const QUOTED_CHARACTERS = 500;

/** Why an object is not ready, from its pods, their logs and its events. `own` are the objects of its resource. */
export async function diagnose(session: Session, unfinished: Unfinished, own: readonly KubeObject[]): Promise<string> {
  const { report } = session.options;
  report?.add(unfinished);
  const saved = savedFor(session, unfinished);
  const object = unfinished.object ?? saved?.object;
  if (!object) return '';
  const evidence = await gather(session, object, own, saved);
  report?.add(unfinished, evidence);
  return summarize(evidence, session.options.containerLogs === true);
}

async function gather(
  session: Session,
  object: KubeObject,
  own: readonly KubeObject[],
  saved?: Saved,
): Promise<Evidence> {
  const { namespace } = object.metadata;
  const [current, replicaSets, events] = await Promise.all([
    podsOf(session, object),
    object.kind === 'Deployment' ? selectedBy(session, object, 'apps/v1', 'ReplicaSet') : [],
    session.objects.list({ apiVersion: 'v1', kind: 'Event' }, { namespace, fieldSelector: 'type=Warning' }),
  ]);
  const quoting = Quoter.of(session, [object, ...current, ...(saved?.pods ?? [])], own);
  const { pods, logs } = await lastWordsOf(session.within(LOGS_MS), troubledFirst(current), quoting, saved);
  const quoter = await quoting;

  const uids = new Set([object, ...pods, ...replicaSets].map(({ metadata }) => metadata.uid));
  const volumes = pods.flatMap((pod) => field<unknown[]>(pod, 'spec', 'volumes') ?? []);
  const claims = new Set(volumes.map((volume) => field(volume, 'persistentVolumeClaim', 'claimName')));
  const concernsUs = (event: KubeObject): boolean => {
    const { uid, kind, name } = event.involvedObject as Record<string, string>;
    return uids.has(uid) || (kind === 'PersistentVolumeClaim' && claims.has(name));
  };
  const latestFirst = events.filter(concernsUs).sort(byLatest((event) => event.lastTimestamp ?? event.eventTime));
  const isMuted = session.options.containerLogs === false;
  const warnings = latestFirst.reverse().map((one) => (isMuted ? withoutOutput(one, pods) : one));
  const quoted = <T>(value: T): T =>
    mapStrings(value, (text, path) => (path.at(-1) === 'message' ? quoter.quote(text) : text)) as T;
  return { pods: quoted(pods), logs, warnings: quoted(warnings) };
}

/** The kubelet puts what a command in a container has printed into the warnings about probes and life-cycle hooks. */
function withoutOutput(warning: KubeObject, pods: readonly KubeObject[]): KubeObject {
  const runsCommand = pods.some((pod) => /"(\w+Probe|postStart|preStop)":\{"exec"/.test(JSON.stringify(pod.spec)));
  const mayHaveOutput = runsCommand && /^(Unhealthy|ProbeWarning|Failed\w+Hook)$/.test(String(warning.reason));
  return mayHaveOutput ? { ...warning, message: String(warning.message).replace(/: .*/s, '') } : warning;
}

function troubledFirst(pods: readonly KubeObject[]): KubeObject[] {
  return [...new Set([...pods.filter(podTrouble), ...pods])];
}

/** A reason is read by more people than a log, and cannot be deleted. So by default it has no container's output. */
function summarize({ pods, logs, warnings }: Evidence, showsOutput: boolean): string {
  const shown = showsOutput ? warnings : warnings.map((one) => withoutOutput(one, pods));
  const oneOfEachReason = new Map(shown.map(({ reason, message }) => [reason, message]));
  const latest = [...oneOfEachReason].slice(-3).map(([reason, message]) => `${reason}: ${message}`);
  const trouble = pods.map(podTrouble).find(Boolean);
  const log = showsOutput && logs.find(({ pod }) => !trouble || pod === pods[0]?.metadata.name);
  const sentences = [
    trouble?.cause,
    trouble?.remedy,
    log && quote(log),
    latest.length > 0 && `Warnings: ${latest.join('; ')}`,
  ];
  return sentences
    .filter((sentence) => typeof sentence === 'string')
    .map((sentence) => sentence.replace(/\.?$/, '.'))
    .join(' ');
}

function quote({ container, lines, problem }: ContainerLog): string {
  if (lines.length === 0) return `The log of ${container} ${problem ?? 'is empty'}`;
  const last = lines.slice(-QUOTED_LINES).map((line) => clipped(line.trim(), QUOTED_CHARACTERS));
  while (last.length > 1 && last.join(' | ').length > QUOTED_CHARACTERS) last.shift();
  return `The log of ${container} ends: "${last.join(' | ')}"`;
}
