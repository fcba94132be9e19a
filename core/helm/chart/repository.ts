import { hash } from 'node:crypto';
import { unescape } from 'node:querystring';
import { download, type DownloadOptions } from '../../aws/download';
import { Failure } from '../../contract/failure';
import { LIMITS } from '../../contract/limits';
import type { Session } from '../../engine/session/session';
import { createAgent } from '../../net/agent';
import type { Deadline } from '../../net/deadline';
import { field } from '../../objects/object';
import { excerptOf } from './repository-index';
import type { Spec } from './spec';

const MAX_INDEX_BYTES = 128 * 1024 * 1024;

/** As in Helm's repositories.yaml. */
export interface Repository {
  readonly url: string;
  readonly username?: string;
  readonly password: string;
}

/** The chart's archive, else an index with that chart alone, else neither. */
export interface ChartLookup {
  readonly archive?: Buffer;
  readonly index?: string;
}

/** `login` wins over one in the address. */
export function repositoryAt(session: Session, address: string, login: string | undefined): Repository {
  if (!URL.canParse(address)) throw new Failure('Repository is not a valid URL.');
  const url = new URL(address);
  const [, username, password = ''] =
    /^([^:]*):(.*)$/s.exec(login ?? `${unescape(url.username)}:${unescape(url.password)}`) ?? [];
  // Helm repeats the URL in its errors.
  [password, url.search.slice(1)].forEach((secret) => session.options.redactor.add(secret));
  Object.assign(url, { username: '', password: '' });
  return { url: url.href, username, password };
}

/**
 * Spares Helm two runs where a version is named exactly and is an https:// archive. All else is left to Helm, which
 * thus picks from a range, follows an entry to a registry, trusts SSL_CERT_FILE, and words every failure.
 */
export async function lookUp(repository: Repository, spec: Spec, deadline: Deadline): Promise<ChartLookup> {
  const agent = await createAgent(repository.url).catch(() => undefined);
  try {
    return await findVersion(spec, (reference, maxBytes) =>
      fetchFrom(repository, reference, { deadline, maxBytes, agent }).catch(() => undefined),
    );
  } finally {
    agent?.destroy();
  }
}

async function findVersion(
  { chart, version }: Spec,
  get: (reference: string, maxBytes: number) => Promise<Buffer | undefined>,
): Promise<ChartLookup> {
  const index = await get('index.yaml', MAX_INDEX_BYTES);
  const excerpt = index && excerptOf(index, chart);
  const [entry, twin] = excerpt?.versions.filter((one) => one.version === version) ?? [];
  const reference = field(entry, 'urls', '0');
  const archive = !twin && typeof reference === 'string' ? await get(reference, LIMITS.manifestBytes) : undefined;
  const isListed = archive && (!entry?.digest || entry.digest === hash('sha256', archive));
  return isListed ? { archive } : { index: excerpt?.text };
}

/** As with Helm, a relative address gets the repository's query, and only the repository's origin gets its login. */
async function fetchFrom(
  { url: address, username, password }: Repository,
  reference: string,
  { agent, ...limits }: DownloadOptions,
): Promise<Buffer | undefined> {
  const base = new URL(address);
  base.pathname = base.pathname.replace(/\/?$/, '/');
  const url = new URL(reference, base);
  if (!URL.canParse(reference)) url.search = base.search;
  // An index must not make the function read S3 with its role.
  if (url.protocol !== 'https:') return undefined;
  const headers = username && password ? { authorization: basic(`${username}:${password}`) } : undefined;
  return download(url.href, { ...limits, ...(url.origin === base.origin && { headers, agent }), once: true });
}

export function basic(login: string): string {
  return `Basic ${Buffer.from(login).toString('base64')}`;
}
