import { groupBy } from '../../core/basics/group-by';
import { displayPath } from '../../core/basics/tree';
import { InvalidTemplate } from '../../core/cloudformation/template/template';
import { HELM_RESOURCE_TYPE } from '../../core/contract/helm';
import { isWhole } from '../../core/engine/claims/item';
import { fullName, imagesOf, mirrored } from '../../core/objects/images';
import type { KubeObject } from '../../core/objects/object';
import { findPlaceholders } from '../../core/secrets/placeholders';
import { releaseIn, renderRelease } from '../offline/charts';
import { findingAt } from '../offline/findings';
import { Outline } from '../offline/outline';
import { KnownSchemas } from '../offline/schemas';
import { wrongKinds } from '../offline/wiring';
import { EXIT, type Options } from '../options';
import { print, printable, printAside, printJson } from '../output/terminal';
import { Secrets } from '../secrets';
import { Input } from '../template/input';
import { isEngineType } from '../template/resource-types';
import { engineResources } from '../template/selection';
import { markedNames } from '../template/unknowns';

interface Use {
  readonly image: string;
  /** The image's address in the resource's ImageMirror. */
  readonly copy?: string;
  readonly resource: string;
}

export async function images(template: string, options: Options): Promise<number> {
  const evaluator = new Input(template, options).evaluator();
  const outlines = await Promise.all(engineResources(evaluator).map((id) => Outline.of(evaluator, id, 'download')));
  const problems = [
    ...outlines.flatMap(({ id, mistakes }) => mistakes.map((one) => findingAt(evaluator, id, 'error', one))),
    // The images of a misspelt kind would be missed.
    ...wrongKinds(evaluator, outlines).filter(({ severity }) => severity === 'error'),
  ];
  if (problems.length > 0) throw new InvalidTemplate(problems);

  const whole = outlines.flatMap(({ items }) =>
    items.filter(isWhole).map(({ wanted }) => wanted.content as KubeObject),
  );
  const apis = new KnownSchemas(whole).apis();
  const [uses, gaps]: [Use[], string[]] = [[], []];
  for (const outline of outlines) {
    const { id, mirror } = outline;
    for (const image of (await objectsOf(outline, apis, new Secrets(options), gaps)).flatMap(imagesOf)) {
      const { secrets, outputs } = findPlaceholders(image);
      const unknown = [...markedNames(image), ...secrets, ...outputs];
      const copy = mirrored(image, mirror ?? {});
      if (unknown.length > 0) gaps.push(`${id} has an image that needs ${unknown.join(', ')}`);
      else uses.push({ image, copy: copy === image ? undefined : copy, resource: id });
    }
  }
  const found = [...groupBy(uses, ({ image }) => withTag(fullName(image))).values()].map((same) => ({
    image: same[0]!.image,
    copies: [...new Set(same.flatMap(({ copy }) => copy ?? []))],
    resources: [...new Set(same.map(({ resource }) => resource))],
  }));
  found.sort((a, b) => (a.image < b.image ? -1 : 1));

  if (options.json) printJson({ images: found, gaps: [...new Set(gaps)] });
  else for (const { image } of found) print(printable(image));
  for (const [id, { Type, Condition }] of Object.entries(evaluator.source.template.Resources)) {
    if (isEngineType(Type) && evaluator.isIncluded(id) === false) printAside(`${id} is left out by ${Condition}.`);
  }
  for (const gap of new Set(gaps)) printAside(printable(`The list may be incomplete. ${gap.replace(/\.?$/, '.')}`));
  return gaps.length > 0 ? EXIT.found : EXIT.fine;
}

/** The objects that a resource sends to the cluster. Each part that cannot be read offline is added to `gaps`. */
async function objectsOf(outline: Outline, apis: string[], secrets: Secrets, gaps: string[]): Promise<KubeObject[]> {
  const { id, items, unread } = outline;
  const hidden = unread.filter(({ path }) => ['Objects', 'Values'].includes(String(path[0])));
  gaps.push(...hidden.map(({ path, why }) => `${id}.${displayPath([...path])} is not read, as ${why}`));
  if (outline.type !== HELM_RESOURCE_TYPE) {
    return items.filter(({ wanted }) => wanted.mode !== 'Read').map(({ wanted }) => wanted.content as KubeObject);
  }
  const release = releaseIn(outline);
  const { objects = [], failure, excuse } = release ? await renderRelease(release, apis, secrets) : {};
  if (failure) gaps.push(`The chart of ${id} does not render: ${failure}`);
  if (excuse || !release) {
    gaps.push(
      `The chart of ${id} is not read, as ${excuse ?? `it needs ${markedNames(outline.properties).join(', ')}`}`,
    );
  }
  return [...objects];
}

function withTag(name: string): string {
  return /[:@][^/]*$/.test(name) ? name : `${name}:latest`;
}
