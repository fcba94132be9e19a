import { readdirSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { parse } from 'yaml';
import type { ResourceRequest } from '../../../core/cloudformation/stack/handler';
import type { Charts } from './charts';

const STAND_INS = join(__dirname, 'stand-ins');

/** Publishes a local chart of the same name at the address and version that a release asks for, if there is one. */
export async function publishStandIn(
  charts: Charts,
  { RequestType, ResourceProperties }: ResourceRequest,
  own: readonly string[] = [],
): Promise<void> {
  const { Chart, Repository, Version } = ResourceProperties as Record<string, string | undefined>;
  const repository = Repository ?? (Chart?.startsWith('oci://') ? posix.dirname(Chart) : '');
  if (RequestType === 'Delete' || !/^(https|oci):\/\/[a-z0-9.-]+(\/|$)/.test(repository)) return;
  const [name, version = Version] = posix.basename(Chart ?? '').split(':');
  const folders = [...own, ...readdirSync(STAND_INS).map((folder) => join(STAND_INS, folder))];
  const about = (folder: string): Record<string, unknown> => parse(readFileSync(join(folder, 'Chart.yaml'), 'utf8'));
  const named = folders.filter((one) => about(one).name === name);
  // An upgrade is rehearsed with two folders of one name.
  const folder = named.find((one) => own.includes(one) && about(one).version === version) ?? named[0];
  if (folder) await charts.publish(folder, repository, version);
}
