import { isDeepStrictEqual } from 'node:util';
import type { Write } from '../../engine/session/driver';
import type { Session } from '../../engine/session/session';
import { takeOverPatches } from '../../engine/write/clear';
import type { Route } from '../../engine/write/routes';
import { droppingUnknownFields } from '../../engine/write/unknown-fields';
import { withoutFilledFields } from '../../fields/filled-fields';
import { normalize } from '../../fields/normalize';
import { withReplicas } from '../../fields/replicas';
import { hasStaleManagers } from '../../kube/errors';
import type { HttpResponse } from '../../net/http';
import { MEMBER_MANAGER } from '../../objects/marks';
import type { KubeObject } from '../../objects/object';
import type { Call } from '../gateway/calls';

/** Writes a member by the request that Helm has made for it. */
export class HelmRoute implements Route {
  readonly manager = MEMBER_MANAGER;
  /** The server's answer to Helm's own request, if that was the last to be sent. */
  response?: HttpResponse;

  constructor(
    private readonly session: Session,
    private readonly call: Call,
    /** What Helm has sent: the object, or client-side a patch. Absent for a patch that is not to be trusted. */
    private readonly sent: KubeObject | undefined,
    private readonly write: Write,
    readonly isUnchanged: () => Promise<boolean>,
  ) {}

  reread(): Promise<KubeObject | undefined> {
    const { address, wanted } = this.write.item;
    return this.session.objects.read(address, wanted.ignore ? 'whole' : 'metadata');
  }

  async send(body: KubeObject, live: KubeObject | undefined, isCleared: boolean): Promise<KubeObject> {
    const isAsHelmHasIt = body === this.write.object;
    if (this.call.isApply || this.call.method === 'POST') return this.pass((isAsHelmHasIt && this.sent) || body);
    // A patch that does not name the replicas leaves them as they are.
    const [ours, helms] = [body, this.write.object].map((one) => withReplicas(one, undefined));
    const { sent } = this;
    const patch = sent && (isAsHelmHasIt ? sent : isDeepStrictEqual(ours, helms) && withReplicas(sent, undefined));
    if (!patch && live) await takeOverPatches(this.session.objects, live, this.manager);
    // A patch removes nothing that the chart never had, whoever owns it, and cannot say what a concession keeps. An apply can.
    const applied =
      (isCleared || !patch) &&
      (await droppingUnknownFields(normalize(body), (known) =>
        this.session.objects.apply(known, { manager: this.manager }),
      ));
    return patch ? this.pass(patch) : (applied as KubeObject);
  }

  private async pass(content: KubeObject): Promise<KubeObject> {
    const { address } = this.write.item;
    const body = withoutFilledFields(content, address);
    this.response = await this.call.send(body).catch(async (error: unknown) => {
      if (!hasStaleManagers(error) || !(await this.session.objects.renewManagers(address))) throw error;
      return this.call.send(body);
    });
    return JSON.parse(this.response.body.toString()) as KubeObject;
  }
}
