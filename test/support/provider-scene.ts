import { holders } from './holders';
import type { World } from './world';

/** A scene with a provider of its own, so that a scheduled run sees only its resources. */
export async function scheduled(world: World, provider = world.function()) {
  const scene = await holders(world, { function: provider });
  const resources = [];
  const physicalIds = () => Object.fromEntries(resources.map((one) => [one.logicalId, one.physicalId]));
  return {
    ...scene,
    holder: (...given: Parameters<typeof scene.holder>) => resources[resources.push(scene.holder(...given)) - 1],
    /** Gives how many objects had drifted, and how many it repaired. */
    async run() {
      const { stacks } = world.cloud.stackDescriptions;
      stacks.set(world.stackId(scene.stack), () => ({ status: 'UPDATE_COMPLETE', physicalIds: physicalIds() }));
      const { logs } = await provider.start({ Reconcile: {} }).report;
      stacks.delete(world.stackId(scene.stack));
      const { DriftedObjects, RepairedObjects } = JSON.parse(logs.trim().split('\n').at(-1)!);
      return [DriftedObjects, RepairedObjects];
    },
  };
}
