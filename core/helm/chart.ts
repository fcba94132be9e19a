import { mkdir, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { unescape } from 'node:querystring';
import { describeUrl, download } from '../aws/download';
import { ecrDenial, ecrLogin } from '../aws/ecr';
import { about, Failure } from '../contract/failure';
import { LIMITS } from '../contract/limits';
import { readValues } from '../engine/apply/render';
import type { Session } from '../engine/session';
import { retry } from '../net/retry';
import { downloadFailure } from './errors';
import type { Helm } from './helm';
import type { Spec } from './spec';

const ALIAS = 'repository';

/** Gives the path of the chart's archive. */
export async function fetchChart(helm: Helm, spec: Spec): Promise<string> {
  const { chart, repository } = spec;
  try {
    const login = await loginFor(helm.session, spec);
    if (repository) return await fromRepository(helm, spec, repository, login);
    if (chart.startsWith('oci://')) return await fromRegistry(helm, spec, login);
    const headers = login ? { authorization: `Basic ${base64(login)}` } : undefined;
    const archive = await download(chart, { deadline: helm.session.deadline, maxBytes: LIMITS.manifestBytes, headers });
    return await helm.writeFile('chart.tgz', archive);
  } catch (error) {
    throw about(repository ? `Chart ${chart} of ${describeUrl(repository)}` : describeUrl(chart), error);
  }
}

async function fromRepository(helm: Helm, spec: Spec, address: string, given: string | undefined): Promise<string> {
  if (!URL.canParse(address)) throw new Failure('Repository is not a valid URL.');
  const url = new URL(address);
  const login = given ?? `${unescape(url.username)}:${unescape(url.password)}`;
  const [, username, password = ''] = /^([^:]*):(.*)$/s.exec(login) ?? [];
  // Helm repeats the URL in its errors.
  [password, url.search.slice(1)].forEach((secret) => helm.session.options.redactor.add(secret));
  Object.assign(url, { username: '', password: '' });
  await helm.writeFile('repositories.yaml', { repositories: [{ name: ALIAS, url: url.href, username, password }] });
  await retry(helm.session.deadline, () => helm.run(['repo', 'update'], [ALIAS], { failure: downloadFailure }));
  return pull(helm, `${ALIAS}/${spec.chart}`, spec.version);
}

async function fromRegistry(helm: Helm, { chart, version }: Spec, given: string | undefined): Promise<string> {
  const [host = ''] = chart.slice('oci://'.length).split('/');
  const login = given ?? (await ecrLogin(host, helm.session.deadline));
  if (login) {
    helm.session.options.redactor.add(login);
    // Docker Hub's logins go by this name.
    const name = /^(registry-1\.)?docker\.io$/.test(host) ? 'https://index.docker.io/v1/' : host;
    await helm.writeFile('registry.json', { auths: { [name]: { auth: base64(login) } } });
  }
  return pull(helm, chart, version, (cause) => (!given && ecrDenial(host, cause)) || downloadFailure(cause));
}

async function pull(
  helm: Helm,
  reference: string,
  version: string | undefined,
  failure = downloadFailure,
): Promise<string> {
  const folder = join(helm.folder, 'pulled');
  await mkdir(folder, { recursive: true });
  const command = ['pull', `--destination=${folder}`, `--version=${version ?? ''}`];
  await retry(helm.session.deadline, () => helm.run(command, [reference], { failure }));
  return join(folder, ...(await readdir(folder)));
}

/** `user:password`, from a secret that holds that or `{"username", "password"}`. */
async function loginFor(session: Session, { credentials }: Spec): Promise<string | undefined> {
  if (!credentials) return undefined;
  const { secrets } = await readValues(session, { secrets: { Credentials: credentials }, outputs: {} });
  const secret = (secrets.get('Credentials') as string).trim();
  const login = secret.startsWith('{') ? loginIn(secret) : secret;
  if (!login?.includes(':')) {
    throw new Failure('Credentials does not hold a login', {
      remedy: 'Store it as {"username": "...", "password": "..."} or as username:password.',
    });
  }
  session.options.redactor.add(login.slice(login.indexOf(':') + 1));
  return login;
}

function loginIn(json: string): string | undefined {
  try {
    const { username, password } = JSON.parse(json) as Record<string, unknown>;
    return typeof username === 'string' && typeof password === 'string' ? `${username}:${password}` : undefined;
  } catch {
    // The parser's message quotes the text.
    return undefined;
  }
}

function base64(text: string): string {
  return Buffer.from(text).toString('base64');
}
