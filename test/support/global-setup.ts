import { startCluster } from '../../scripts/local/cluster/cluster';
import { buildReleased, RELEASED_COMMIT } from '../../scripts/tools/released';

/** Jest runs this only when an end-to-end test is selected. Its workers inherit the variable. */
export default async function setUp() {
  const [cluster, hasReleased] = await Promise.all([startCluster(), buildReleased()]);
  globalThis.sharedCluster = cluster;
  process.env.SHARED_CONTROL_PLANE = JSON.stringify(cluster);
  if (!hasReleased) console.error(`Skipped: the tests that need commit ${RELEASED_COMMIT}, which git does not have.`);
}
