import { setTimeout as sleep } from 'node:timers/promises';
import type { Session } from '../../engine/session/session';
import { losesItsPods, saveLastWords } from '../../engine/wait/last-words';
import { HELM_HOOK } from '../../objects/hooks';
import { addressOf, identity } from '../../objects/identity';
import { field, type KubeObject } from '../../objects/object';
import { type Review, targetOf } from '../gateway/calls';

const LOOK_EVERY_MS = 1000;

/**
 * Saves the log of a failing hook while Helm still runs. By the time that Helm reports the failure, it may have deleted
 * the hook, or the Job controller its pods.
 */
export function savingHookLogs(session: Session, review: Review, ended: AbortSignal): Review {
  // Helm runs one hook at a time.
  let running: KubeObject | undefined;

  async function follow(hook: KubeObject): Promise<void> {
    while (await sleep(LOOK_EVERY_MS, true, { signal: ended }).catch(() => false)) {
      if (running !== hook) return;
      await saveLastWords(session, hook);
    }
  }

  return async (call) => {
    if (
      running &&
      call.method === 'DELETE' &&
      identity(await targetOf(session, call)) === identity(addressOf(running))
    ) {
      // A Pod's own status says whether it has crashed.
      const hook = running.kind === 'Pod' ? await session.objects.read(addressOf(running)) : running;
      if (hook) await saveLastWords(session, hook);
      running = undefined;
    }
    const response = await review(call);
    const made =
      response.status === 201 &&
      field(call.content, 'metadata', 'annotations', HELM_HOOK) !== undefined &&
      (JSON.parse(response.body.toString()) as KubeObject);
    if (made && ['Job', 'Pod'].includes(made.kind)) {
      running = made;
      if (losesItsPods(made)) void follow(made);
    }
    return response;
  };
}
