import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { inlineChart } from '../charts';
import { eventually } from '../eventually';
import { widgetCrd } from '../samples';
import type { World } from '../world';

/** A function with a proxy and a file server, which serves one history at a time. */
export type Provider = Awaited<ReturnType<World['faultProxy']>> & { publish: (text: string) => string };

/** What the histories of a test file share. */
export class Stage {
  readonly stateNamespace: string;
  readonly operatorGroup: string;
  chart = '';
  /** A cold start costs about ten warm events, so a history takes over the processes of an earlier one. */
  private readonly idle = new Map<string | undefined, Provider[]>();

  constructor(readonly world: World) {
    this.stateNamespace = world.uniqueName('claims');
    this.operatorGroup = `${world.uniqueName('operator')}.example.com`;
  }

  async start() {
    const { kube } = this.world;
    const crd = widgetCrd(this.operatorGroup);
    // Without a subresource, no status is waited for.
    const { properties } = crd.spec.versions[0].schema.openAPIV3Schema;
    properties.status = properties.spec;
    await kube.create(crd);
    await eventually(() => kube.list(`${this.operatorGroup}/v1`, 'Widget'));
    this.chart = await inlineChart(this.world);
  }

  /** `code` is another bundle than today's. */
  async withProvider<T>(code: string | undefined, use: (provider: Provider) => Promise<T>): Promise<T> {
    const idle = this.idle.get(code) ?? [];
    this.idle.set(code, idle);
    const provider = idle.pop() ?? (await this.newProvider(code));
    try {
      return await use(provider);
    } catch (error) {
      await provider.function.kill();
      throw error;
    } finally {
      provider.reset();
      idle.push(provider);
    }
  }

  private async newProvider(code?: string): Promise<Provider> {
    const files = await this.world.fileServer();
    const NODE_COMPILE_CACHE = join(this.world.cloud.folder, 'compile-cache');
    const env = { STATE_NAMESPACE: this.stateNamespace, NODE_COMPILE_CACHE, ...files.env };
    const publish = (text: string) => files.put(`/${createHash('sha256').update(text).digest('hex')}`, text);
    return Object.assign(await this.world.faultProxy({ env, ...(code && { code }) }), { publish });
  }
}
