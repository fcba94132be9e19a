import type { World } from '../world';
import { FROZEN, isClusterWide, WIDGET } from './catalogue';
import type { Setting } from './design';
import type { Dice } from './dice';
import type { Live } from './expectations';
import type { Provider } from './stage';

export const HAZARDS = [
  'an app is down',
  'a policy forbids an object',
  'the secret is gone',
  'the cluster is out',
] as const;

/** A Create that the stack stops waiting for may have written anything, so its Delete needs the cluster. */
export const hazardsWith = (failure: string) =>
  HAZARDS.filter((one) => failure !== 'a sibling fails' || one !== 'the cluster is out');

/** Makes the world hostile for one deployment that fails, whose rollback must finish all the same. Gives the way back. */
export async function bringAbout(
  hazard: (typeof HAZARDS)[number],
  {
    world,
    provider,
    setting,
    live,
    dice,
  }: { world: World; provider: Provider; setting: Setting; live: Live; dice: Dice },
): Promise<() => unknown> {
  if (hazard === 'an app is down') {
    const report = (conditions) =>
      live[WIDGET] &&
      world.kube.patch(live[WIDGET].apiVersion, 'Widget', setting.Namespace, WIDGET, { status: { conditions } });
    await report([{ type: 'Stalled', status: 'True' }]);
    // Prune: Immediate may have deleted it.
    return () => report(null)?.catch(() => undefined);
  }
  if (hazard === 'the secret is gone') {
    const earlier = setting.secret;
    setting.secret = `${earlier}-next`;
    world.cloud.parameters.put(setting.secret, 'battery-staple');
    world.cloud.parameters.delete(earlier);
    return () => world.cloud.parameters.put((setting.secret = earlier), 'correct-horse');
  }
  const forbidden = dice.pick(Object.keys(live).filter((name) => !isClusterWide(name) && name !== FROZEN));
  const isForbidden = ({ method, path }) => method !== 'GET' && path.split('?')[0].endsWith(`/${forbidden}`);
  provider.reset((request) => (hazard === 'the cluster is out' || isForbidden(request) ? 400 : undefined));
  return () => provider.reset();
}
