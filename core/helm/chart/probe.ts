import { displayPath, forEachString, mapStrings } from '../../basics/tree';
import type { Mapping } from '../../contract/schema';
import { field, type KubeObject } from '../../objects/object';
import { helmPrintsUnchanged } from '../../schemas/chart-types';
import { retype } from '../../schemas/retype';
import { BOOLEAN } from '../../schemas/written';
import { parseYamlDocuments } from '../../yaml/documents';

const FIRST_PROBE = 1_987_650_000;

/**
 * The values with a number or a boolean for each of these texts that the chart copies into a built-in kind's field of
 * that type, as `toYaml` does with a security context. To see where each goes, the chart is rendered with other digits
 * in its place.
 */
export async function withTypesOfFields(
  values: Mapping,
  paths: readonly string[],
  render: (values: Mapping) => Promise<string>,
): Promise<Mapping> {
  const probes = new Map(paths.map((path, at) => [path, String(FIRST_PROBE + at)]));
  const texts = new Map<string, string>();
  const probed = mapStrings(values, (text, path) => {
    const probe = probes.get(displayPath(path));
    if (probe) texts.set(probe, text);
    return probe ?? text;
  });
  // If the chart cannot be rendered so, the texts stay, and the deployment itself says what is wrong.
  const output = await render(probed as Mapping).catch(() => '');
  const documents = output.split(/^---$/m).filter((one) => [...texts.keys()].some((probe) => one.includes(probe)));
  const refused = (await Promise.all(documents.map((document) => refusedAsText(document, texts)))).flat();
  return mapStrings(values, (text, path) => {
    const probe = probes.get(displayPath(path));
    const uses = refused.filter((one) => one === probe).length;
    if (uses === 0) return text;
    const isPrintedToo = output.split(probe!).length - 1 > uses;
    return isPrintedToo && !BOOLEAN.test(text) && !helmPrintsUnchanged(text) ? text : JSON.parse(text);
  }) as Mapping;
}

/** A probe for each field of the document in which the schema does not take that probe's text as text. */
async function refusedAsText(document: string, texts: ReadonlyMap<string, string>): Promise<string[]> {
  const { builtInSchema } = await import('../../kube/built-in-schemas');
  const found: string[] = [];
  try {
    const [object] = parseYamlDocuments(document, () => undefined) as [KubeObject];
    const kind = builtInSchema(object);
    if (!kind) return [];
    const real = mapStrings(object, (text) => texts.get(text) ?? text) as KubeObject;
    const typed = retype(real, kind.schema, kind.resolveRef, 'quoted').object;
    forEachString(
      object,
      (text, path) => texts.has(text) && typeof field(typed, ...path) !== 'string' && found.push(text),
    );
  } catch {
    // Helm reports a document that is no object.
  }
  return found;
}
