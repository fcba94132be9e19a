import { startCluster } from '../../scripts/local/cluster/cluster';
import { buildRelease, type Release, RELEASES } from '../../scripts/tools/released';

/** Jest runs this only when an end-to-end test is selected. Its workers inherit the variable. */
export default async function setUp() {
  const releases = Object.keys(RELEASES) as Release[];
  const [cluster, ...built] = await Promise.all([startCluster(), ...releases.map(buildRelease)]);
  globalThis.sharedCluster = cluster;
  process.env.SHARED_CONTROL_PLANE = JSON.stringify(cluster);
  if (built.includes(false)) console.error('Skipped: the tests that need earlier releases, whose commits git lacks.');
}
