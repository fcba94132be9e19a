import { Failure } from '../../contract/failure';
import type { Session } from '../../engine/session/session';
import { OutOfTime } from '../../net/deadline';
import { type Address, displayName } from '../../objects/identity';
import { hasSoundMetadata, parseRendered } from '../record/manifest';
import { type Hook, recordOf, type Revision, rewrite } from '../record/storage';
import { MalformedHook } from '../review/hooks';

const NO_REQUEST_MADE =
  /unable to build kubernetes object for .*hook|Hook .* failed: .*(resource name|invalid namespace)/;

/**
 * A hook that Helm or the server cannot even read would block every rollback or uninstall of its release, and no new
 * template can correct it. If such hooks are why the command failed, this takes them out of the revision's hooks for
 * that command, and says so. Says whether there were any.
 */
export async function dropMalformedHooks(
  session: Session,
  release: Address,
  revision: Revision,
  command: 'rollback' | 'delete',
  error: unknown,
): Promise<boolean> {
  if (error instanceof OutOfTime) return false;
  const isForCommand = (event: string): boolean => event.endsWith(`-${command}`);
  const hooks = (await recordOf(session, revision))?.hooks.filter(({ events }) => events.some(isForCommand)) ?? [];
  const malformed = new Set<string>();
  for (const hook of hooks) {
    if (!(await isCause(session, hook, error))) continue;
    malformed.add(hook.manifest);
    session.notify(
      `Skipped hook ${hook.kind} ${hook.name} of ${displayName(release)}, as it can never run: ${(error as Failure).problem}`,
    );
  }
  if (malformed.size === 0) return false;
  await rewrite(session, revision, (record) => {
    for (const hook of record.hooks.filter(({ manifest }) => malformed.has(manifest))) {
      hook.events = hook.events.filter((event) => !isForCommand(event));
    }
    // Helm would not go on to the other post-delete hooks of a release that it takes for uninstalled.
    if (record.info.status === 'uninstalled') record.info.status = 'uninstalling';
  });
  return true;
}

async function isCause(session: Session, hook: Hook, error: unknown): Promise<boolean> {
  if (error instanceof MalformedHook) return error.hook.kind === hook.kind && error.hook.name === hook.name;
  if (!(error instanceof Failure) || !NO_REQUEST_MADE.test(error.problem)) return false;
  const [object] = parseRendered(hook.manifest);
  if (!object?.apiVersion || !hasSoundMetadata(hook.manifest)) return true;
  return (await session.discovery.find(object))?.apiVersion !== object.apiVersion;
}
