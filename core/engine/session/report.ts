import { type Address, displayName, identity } from '../../objects/identity';
import { field, type KubeObject } from '../../objects/object';
import { containersOf, type ContainerStatus, type State } from '../../readiness/containers';
import { because, conditionOf } from '../../readiness/verdict';

/** Something that failed, or is still waited for. */
export interface Unfinished {
  readonly address: Address;
  readonly message: string;
  readonly object?: KubeObject;
  /** When the wait may end by the clock alone, in epoch milliseconds. */
  readonly dueAt?: number;
  /** For an item that stands for many objects, of which `object` is one: all of them, and the other unready ones. */
  readonly members?: { readonly all: () => Promise<KubeObject[]>; readonly unready: readonly Unfinished[] };
}

export interface ContainerLog {
  readonly pod: string;
  readonly container: string;
  /** Of the instance before the last restart. */
  readonly previous: boolean;
  readonly lines: readonly string[];
  /** Why there are no lines. */
  readonly problem?: string;
}

export interface Evidence {
  readonly pods: readonly KubeObject[];
  /** Oldest first. */
  readonly warnings: readonly KubeObject[];
  readonly logs: readonly ContainerLog[];
}

const PODS_SHOWN = 10;
const WARNINGS_SHOWN = 20;
const LINE_CHARACTERS = 1000;
/** Well within the 256 KB that every tool of CloudWatch Logs takes as one event. */
const BUDGET_BYTES = 200_000;

/** All that is known about a failure, for one log record. The rollback destroys the originals. */
export class Report {
  private readonly findings = new Map<string, { unfinished: Unfinished; evidence?: Evidence }>();

  get isEmpty(): boolean {
    return this.findings.size === 0;
  }

  add(unfinished: Unfinished, evidence?: Evidence): void {
    this.findings.set(identity(unfinished.address), { unfinished, evidence });
  }

  /** `redact` comes before any cut. When space is short, the logs give up their oldest lines. */
  lines(redact: (text: string) => string): string[] {
    const clip = (line: string): string => clipped(redact(line), LINE_CHARACTERS);
    const findings = [...this.findings.values()].map(({ unfinished: { address, message }, evidence }) => ({
      facts: [`${displayName(address)}: ${message}`, ...(evidence ? factsOf(evidence) : [])].map(clip),
      logs: evidence?.logs ?? [],
    }));
    const room = Math.max(BUDGET_BYTES / 2, BUDGET_BYTES - bytesOf(findings.flatMap(({ facts }) => facts)));
    const share = room / findings.flatMap(({ logs }) => logs).length;
    const all = findings.flatMap(({ facts, logs }) => [
      ...facts,
      ...logs.flatMap((log) => {
        const newestFirst = log.lines.map((line) => clip(`    ${line}`)).reverse();
        return [clip(headingOf(log)), ...within(share - 200, newestFirst).reverse()];
      }),
    ]);
    const shown = within(BUDGET_BYTES, all);
    return shown.length < all.length ? [...shown, `${all.length - shown.length} more lines are left out.`] : shown;
  }
}

export function clipped(text: string, characters: number): string {
  return text.length > characters ? `${text.slice(0, characters).replace(/\p{Cs}$/u, '')}...` : text;
}

const bytesOf = (value: unknown): number => Buffer.byteLength(JSON.stringify(value));

function within(bytes: number, lines: readonly string[]): string[] {
  let used = 0;
  return lines.filter((line) => (used += bytesOf(line) + 1) <= bytes);
}

function factsOf({ pods, warnings }: Evidence): string[] {
  return [
    ...pods.slice(0, PODS_SHOWN).flatMap(stateOfPod),
    ...(pods.length > PODS_SHOWN ? [`  and ${pods.length - PODS_SHOWN} more pods`] : []),
    ...warnings.slice(-WARNINGS_SHOWN).map(({ involvedObject, reason, message, count }) => {
      const subject = `${field(involvedObject, 'kind')} ${field(involvedObject, 'name')}`;
      return `  Warning for ${subject}${Number(count) > 1 ? `, ${count} times` : ''}: ${reason}: ${message}`;
    }),
  ];
}

function stateOfPod(pod: KubeObject): string[] {
  const status = field<State & { phase?: string }>(pod, 'status');
  const node = field(pod, 'spec', 'nodeName');
  const place = node ? `on node ${node}` : because('on no node', conditionOf(pod, 'PodScheduled'));
  return [
    `  Pod ${pod.metadata.name}: ${because(status?.phase ?? 'Pending', status)}, ${place}`,
    ...containersOf(pod).map((container) => `    ${stateOfContainer(container)}`),
  ];
}

/** An exit's message is left out, as it is the program's own output. */
function stateOfContainer({ name, image, isInit, ready, restartCount, state, lastState }: ContainerStatus): string {
  const exit = ({ exitCode, reason }: State): string => because(`exited with code ${exitCode}`, { reason });
  const parts = [
    state?.waiting && because('waiting', state.waiting),
    state?.running && `running since ${state.running.startedAt}, ${ready ? 'ready' : 'not ready'}`,
    state?.terminated && exit(state.terminated),
    restartCount && `${restartCount} restarts`,
    lastState?.terminated && `last ${exit(lastState.terminated)}`,
  ];
  return `${isInit ? 'Init container' : 'Container'} ${name} (${image}): ${parts.filter(Boolean).join(', ')}`;
}

function headingOf({ pod, container, previous, problem }: ContainerLog): string {
  return `  Log of container ${container} in pod ${pod}${previous ? ', before its restart' : ''}: ${problem ?? ''}`.trimEnd();
}
