import { Failure } from '../../core/contract/failure';
import { isWhole, type Item } from '../../core/engine/claims/item';
import type { Session } from '../../core/engine/session/session';
import { type Address, displayName, groupKind, NAMESPACE } from '../../core/objects/identity';
import { mayHoldData } from '../data-loss';
import { claimsOf, type Deployed } from '../deployed/find';
import type { Secrets } from '../secrets';
import type { Input } from '../template/input';
import { engineResources } from '../template/selection';
import { listedBy } from './listed-objects';
import { reusedParameters } from './parameters';
import { comparePlaces, type TemplateLocation } from './place';

const OBJECTS_NAMED = 5;

/**
 * A stack is named after its file by default, so a second project's template.yaml would delete the first project's
 * objects as removed. A template is taken for the stack's own:
 * - in the place that the stack was applied from, if they share a logical id;
 * - in a place that is known to be another, if it lists all of the stack's objects;
 * - otherwise, if it lists at least half of them, and more than half where it lacks one that may hold data.
 *
 * `input` has only the parameters of the command line.
 */
export async function otherProjectRefusal(
  session: Session,
  deployed: Deployed,
  { input, location, secrets }: { input: Input; location: TemplateLocation; secrets: Secrets },
): Promise<Failure | undefined> {
  const { record, state } = deployed;
  const { Parameters, Resources } = input.source.template;
  const place = comparePlaces(record?.provenance?.place, location);
  if (place === 'same' && Object.keys(state.resources).some((id) => Object.hasOwn(Resources, id))) return undefined;
  const held = telling((await claimsOf(session, deployed)).flatMap(({ items }) => items));
  if (held.length === 0) return undefined;

  // Recorded defaults are not reused here. They would make a copy with other defaults look like its original.
  const wasGiven = ([name]: [string, string]): boolean => record?.provenance?.given.includes(name) ?? true;
  const reused = Object.entries(reusedParameters(Parameters, input.parameters, record)).filter(wasGiven);
  const evaluator = input.withRecorded(Object.fromEntries(reused)).evaluator();
  const isListed = await listedBy(session, evaluator, engineResources(evaluator), secrets);
  const lacking = held.filter((address) => !isListed(address));
  const margin = held.length - 2 * lacking.length;
  if (place === 'other' ? lacking.length === 0 : margin >= (lacking.some(mayHoldData) ? 1 : 0)) return undefined;

  const more = lacking.length > OBJECTS_NAMED ? ` and ${lacking.length - OBJECTS_NAMED} more` : '';
  const objects = `${lacking.slice(0, OBJECTS_NAMED).map(displayName).join(', ')}${more}`;
  return new Failure(
    `Stack ${input.stack} seems to be another project's: it has ${objects}, which ${input.source.file} lacks`,
    {
      remedy: `Choose another --stack-name. If you do mean that stack, confirm with --stack-name ${input.stack}.`,
    },
  );
}

/** The objects that tell projects apart. Projects often share a namespace, or patch the same object. */
function telling(items: readonly Item[]): Address[] {
  const listed = items.filter(({ wanted }) => wanted.role === undefined);
  const own = listed.filter((item) => isWhole(item) && groupKind(item.address) !== NAMESPACE);
  return (own.length > 0 ? own : listed).map(({ address }) => address);
}
