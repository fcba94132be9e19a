import { eventually } from './eventually';
import { sample } from './samples';
import type { World } from './world';

/** Creates the ResourceQuota `q`, and waits until its controller has counted what is used. */
export async function withQuota(world: World, namespace: string, hard: object) {
  await world.kube.create(sample('v1', 'ResourceQuota', 'q', { spec: { hard } }, { namespace }));
  await eventually(async () =>
    expect((await world.kube.get('v1', 'ResourceQuota', namespace, 'q')).status.used).toBeDefined(),
  );
}
