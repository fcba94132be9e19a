import { Failure, type FailureDetails } from '../contract/failure';
import type { HttpResponse } from '../net/http';
import { UNTIL_DEADLINE } from '../net/retry';
import { holdsData } from '../objects/data';
import { groupKind, type Kind } from '../objects/identity';
import type { Connection } from './connection';

/** The body of the API server's refusals. */
export interface Status {
  readonly code: number;
  readonly message: string;
  readonly reason?: string;
  readonly details?: {
    readonly kind?: string;
    readonly name?: string;
    readonly causes?: readonly { readonly field?: string; readonly message: string }[];
  };
}

export class ApiError extends Failure {
  constructor(
    readonly status: Status,
    problem: string,
    details: FailureDetails,
  ) {
    super(problem, details);
  }
}

export function hasCode(error: unknown, ...codes: number[]): error is ApiError {
  return error instanceof ApiError && codes.includes(error.status.code);
}

/** For `.catch`: the object is not there. */
export function ignoreNotFound(error: unknown): undefined {
  if (hasCode(error, 404)) return undefined;
  throw error;
}

/** Someone else has written the object since it was read. A webhook may deny with the same code. */
export function isConflict(error: unknown): error is ApiError {
  return hasCode(error, 409) && !DENIED.test(error.status.message);
}

/** The object has changed or been replaced since it was read, so another look may help. */
export function isOvertaken(error: unknown): error is ApiError {
  if (hasCode(error, 422)) return /metadata\.uid/.test(error.status.message);
  // Helm creates without force, and client-side without looking. Those conflicts stay.
  return isConflict(error) && error.status.reason !== 'AlreadyExists' && !/^Apply failed/.test(error.status.message);
}

export function isMissingNamespace(error: unknown): boolean {
  return hasCode(error, 404) && error.status.details?.kind === 'namespaces';
}

export function isSchemaMismatch(error: unknown): error is ApiError {
  return error instanceof ApiError && SCHEMA_MISMATCH.test(error.status.message);
}

/** The server refuses the object for its own shape, and not for a policy or for what the cluster holds. */
export function isMalformed(error: unknown): error is ApiError {
  if (!(error instanceof ApiError) || DENIED.test(error.status.message)) return false;
  return SCHEMA_MISMATCH.test(error.status.message) || ([400, 422].includes(error.status.code) && !isImmutable(error));
}

/** The name of the admission webhook that did not answer. */
export function webhookDownIn(error: unknown): string | undefined {
  return error instanceof ApiError ? /failed calling webhook "([^"]+)"/.exec(error.status.message)?.[1] : undefined;
}

export function refusesVersionOnCreate(error: unknown): boolean {
  return error instanceof ApiError && VERSION_ON_CREATE.test(error.status.message);
}

/** The fields in which a custom resource's schema allows no null. */
export function refusedNulls(error: unknown): string[] {
  const causes = (hasCode(error, 422) && error.status.details?.causes) || [];
  return causes.flatMap(({ field, message }) => (field && /must be of type \S+ "null"$/.test(message) ? field : []));
}

/** The fields that a kind does not have, without the keys of the list items that they are in. */
export function undeclaredFields(error: unknown): string[] {
  const message = isSchemaMismatch(error) ? error.status.message : '';
  const lines = message.replace(/^failed to create typed patch object \(.*?\): (errors:\s*)?/, '').split('\n');
  const paths = lines.flatMap((line) => /^\s*(\..*): field not declared in schema$/.exec(line)?.[1] ?? []);
  return paths.map((path) => path.replace(/\[[^\]]*\]/g, ''));
}

/** The object's `managedFields` name a version that is gone, or that lacks one of its fields. That fails every apply. */
export function hasStaleManagers(error: unknown): boolean {
  return error instanceof ApiError && STALE_MANAGERS.test(error.status.message);
}

/** Whether the server, a webhook or a policy objects to a change as such. It may object to something else as well. */
export function isImmutable(error: unknown): boolean {
  if (!(error instanceof ApiError)) return false;
  const { code, message, details } = error.status;
  const denial = /denied (?:the )?request: (.*)/s.exec(message)?.[1];
  const verdicts = denial ? [denial] : code === 422 ? (details?.causes ?? []).map((cause) => cause.message) : [];
  // A value or name that is quoted is the user's text, and may say anything.
  const ownWords = (verdict: string): string =>
    verdict.replace(/^Invalid value: .*["}\]]: /s, '').replace(/"[^"]*"|'[^'\s]*'/g, '""');
  return verdicts.some((verdict) => IMMUTABLE.test(ownWords(verdict)));
}

export const BRIEFLY = 30_000;
// Long enough for a first node to boot and start the webhook's pod.
const WEBHOOK_START = 300_000;
// Admission looks up classes, quotas and a policy's parameters in caches, which may lack what has just been written.
const CACHE_LAG = 5000;

const SCHEMA_MISMATCH = /failed to create typed patch object|failed to convert new object|strict decoding error/;
const DENIED = /denied (the )?request|violates PodSecurity/;
const VERSION_ON_CREATE = /resourceVersion should not be set on objects to be created/;
const STALE_MANAGERS =
  /request to convert CR to an invalid group\/version|^(errors:\s*)?\..*: field not declared in schema/;
// There is no code for this, only these wordings. As part of a longer name, the word is a policy's or an object's.
const IMMUTABLE =
  /(?<![\w/.-])immutable(?![\w/-])|(may not|must not|can ?not|can't) (change|be changed|be (modified|updated) (after|once))|updates to .* (are|is) forbidden|pod updates may not/i;
const ONLY_SERVER_SIDE = /field not declared in schema|unknown field|duplicate entries for key|associative list/;
const CAUSES_SHOWN = 5;
const FIX_TEMPLATE = 'Correct the object in the template.';
const FIX_CHART = "Check Values against the chart's docs, or use another version of the chart.";

interface Advice extends FailureDetails {
  /** In place of the remedy, for an object that a chart renders. */
  readonly forChart?: string;
}

// The first match decides. Several permanent faults arrive as HTTP 500, so the text counts before the code.
const RULES: readonly (readonly [RegExp, Advice])[] = [
  [/no params found for policy binding|not yet synced to use for admission/, { staleForMs: CACHE_LAG }],
  [
    DENIED,
    {
      remedy: "Change the object to meet the cluster's policy.",
      forChart: "Set Values so that the chart meets the cluster's policy.",
    },
  ],
  [STALE_MANAGERS, {}],
  [VERSION_ON_CREATE, {}],
  [SCHEMA_MISMATCH, { remedy: "Check that field's spelling and type.", forChart: FIX_CHART }],
  [
    /failed calling webhook|conversion webhook for .* failed/,
    {
      retryForMs: WEBHOOK_START,
      remedy: "Check that the webhook's pods run and that the control plane can reach them.",
    },
  ],
  [/is being terminated|definition is terminating/, { retryForMs: BRIEFLY, remedy: 'Try again once it is gone.' }],
  [/serviceaccount ".*" not found|status unknown for quota|not yet ready to handle/, { retryForMs: BRIEFLY }],
  [
    /no PriorityClass with name|RuntimeClass ".*" not found/,
    { staleForMs: CACHE_LAG, remedy: 'Create that class first, or depend on the resource that has it.' },
  ],
  [/only dynamically provisioned pvc can be resized/, { staleForMs: CACHE_LAG }],
  [/request is too large|larger than max/, { remedy: 'Split it into smaller objects.', forChart: FIX_CHART }],
  // Admission gives up after three conflicts over a quota's usage, which has nothing to do with the object.
  [/Operation cannot be fulfilled on resourcequotas/, { retryForMs: BRIEFLY }],
  [
    /exceeded quota|failed quota/,
    { staleForMs: CACHE_LAG, remedy: "Raise the namespace's ResourceQuota or ask for less." },
  ],
  [
    /^namespaces ".*" not found/,
    {
      remedy: 'Add that Namespace to the template, or set CreateNamespace to true.',
      forChart: "Create that Namespace first. If it is the release's own, set CreateNamespace to true.",
    },
  ],
];

/** The error that an answer stands for. After a 401, the next request gets fresh credentials. */
export function refusalOf({ status: code, headers, body }: HttpResponse, connection: Connection): ApiError {
  if (code === 401) connection.forgetCredentials();
  const text = body.toString();
  const stated = /^application\/json/.test(headers['content-type'] ?? '') && text.startsWith('{');
  // It is cut only where it leaves the function, after any secret in it has been hidden.
  const status = { message: text.trim(), ...(stated && JSON.parse(text)), code } as Status;
  return apiError(status, connection, headers['retry-after']);
}

export function apiError(status: Status, connection: Connection, retryAfter?: string): ApiError {
  const { code } = status;
  const cause = causeOf(status);
  const refusal = (problem: string, details: FailureDetails): ApiError => new ApiError(status, problem, details);
  const retryForMs = connection.accessDelayMs;
  if (code === 401) {
    const remedy = connection.remedies.unauthorized;
    return refusal(`${connection.name} does not accept this identity (401 Unauthorized)`, { retryForMs, remedy });
  }
  if (code === 403 && !DENIED.test(cause) && /\bcannot \w+ (resource|path)/.test(cause)) {
    const remedy = connection.remedies.forbidden;
    return refusal(`${connection.name} denies permission (403 Forbidden): ${cause}`, { retryForMs, remedy });
  }
  const rule = RULES.find(([pattern]) => pattern.test(status.message));
  if (rule) return refusal(cause, rule[1]);
  if (code === 429 || code >= 500) {
    return refusal(`${connection.name} answered HTTP ${code}: ${cause}`, {
      retryForMs: code === 500 ? BRIEFLY : UNTIL_DEADLINE,
      retryAfterMs: Number(retryAfter) * 1000 || undefined,
      remedy: "Check the cluster's health and try again.",
    });
  }
  return refusal(cause, { remedy: [400, 413, 422].includes(code) ? FIX_TEMPLATE : undefined });
}

/** The same error, with a remedy that is open to a chart's user, who cannot edit the object. */
export function forChart<T>(error: T, kind: Kind): T | ApiError {
  const remedy = error instanceof ApiError && chartRemedy(error, kind);
  return remedy ? new ApiError(error.status, error.problem, { ...error.details, remedy }) : error;
}

function chartRemedy(error: ApiError, kind: Kind): string | undefined {
  if (isImmutable(error)) {
    if (groupKind(kind) === 'apps/StatefulSet') {
      return 'Undo the change, or delete that StatefulSet with "kubectl delete --cascade=orphan", which keeps its pods, and deploy again.';
    }
    return holdsData({ ...kind, metadata: { name: '' } })
      ? 'Undo the change, as deleting that object would lose its data.'
      : 'Undo the change, or delete that object and deploy again.';
  }
  if (
    [SCHEMA_MISMATCH, ONLY_SERVER_SIDE].every((pattern) => pattern.test(error.status.message)) ||
    refusedNulls(error).length > 0
  ) {
    return 'Set ServerSide to false to apply the chart as Helm 3 did, or correct it through Values.';
  }
  return error.details.remedy === FIX_TEMPLATE ? FIX_CHART : (error.details as Advice).forChart;
}

/** The server's own words, without the objects that it likes to quote. */
function causeOf({ code, message, details }: Status): string {
  const fields = code === 422 ? (details?.causes ?? []).filter(({ field }) => field) : [];
  const parts = fields.length > 0 ? fields.map((cause) => `${cause.field}: ${cause.message}`) : [message];
  const more = parts.length > CAUSES_SHOWN ? [`and ${parts.length - CAUSES_SHOWN} more`] : [];
  return [...parts.slice(0, CAUSES_SHOWN), ...more]
    .map((part) => withoutValues(part.replace(/^failed to create typed patch object \(.*?\): (errors:\s*)?/, '')))
    .join('; ');
}

/** What the server quotes of an object may be a secret that we do not know of. */
export function withoutValues(message: string): string {
  return message
    .replace(/(Invalid value): (?:[\w.[\]*&]*\{|\[|"\{).*[}\]"](?=: )/s, '$1')
    .replace(/, got &\S.*/g, '')
    .replace(/\n(@@|\s+core\.).*/s, '');
}

/** For a write to an object that may have gone, or have been replaced, since it was read. */
export function ignoreReplaced(error: unknown): void {
  if (!hasCode(error, 404, 409) && !isOvertaken(error)) throw error;
}
