import { Failure } from '../../contract/failure';
import { leniently } from '../../engine/apply/member';
import type { Session } from '../../engine/session/session';
import { sendClearing } from '../../engine/write/clear';
import { withoutFilledFields } from '../../fields/filled-fields';
import { normalize } from '../../fields/normalize';
import { BRIEFLY, hasStaleManagers, isConflict } from '../../kube/errors';
import type { HttpResponse } from '../../net/http';
import { retry } from '../../net/retry';
import { addressOf } from '../../objects/identity';
import { MEMBER_MANAGER } from '../../objects/marks';
import type { KubeObject } from '../../objects/object';
import type { Call } from '../gateway/calls';

export interface MemberWrite {
  readonly call: Call;
  /** The object as the revision has it. */
  readonly rendered: KubeObject;
  readonly exists: boolean;
}

/** Passes a write of Helm's on with this body, and clears what others have left in its way. */
export function sendMember(session: Session, write: MemberWrite, body: KubeObject): Promise<HttpResponse> {
  const { call, rendered, exists } = write;
  const { objects } = session;
  const address = addressOf(rendered);
  const wanted = withoutFilledFields(body, address);
  const pass = (): Promise<HttpResponse> =>
    call.send(wanted).catch(async (error: unknown) => {
      if (!hasStaleManagers(error) || !(await objects.renewManagers(address))) throw error;
      return call.send(wanted);
    });
  if (!exists) return pass();

  const send = async (cleared?: KubeObject): Promise<HttpResponse> => {
    // A patch removes nothing that the chart never had, whoever owns it. An apply does.
    if (cleared && !call.isApply)
      await leniently(normalize(rendered), (known) => objects.apply(known, { manager: MEMBER_MANAGER }));
    return pass();
  };
  const read = (): Promise<KubeObject | undefined> => objects.read(address);
  return retry(session.deadline, () =>
    sendClearing(objects, { wanted: rendered, manager: MEMBER_MANAGER, read, send }).catch((error: unknown) => {
      throw isConflict(error) ? new Failure(error.problem, { retryForMs: BRIEFLY }) : error;
    }),
  );
}
