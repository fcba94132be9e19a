import { isMapping, type Mapping } from '../../contract/schema';
import { field } from '../../objects/object';
import { parseYamlDocuments } from '../../yaml/documents';

const HEAD = 'apiVersion: v1\nentries:\n';
/** How a line within one chart's list begins: as more of a version, the next version, a comment or a blank. */
const IN_LIST = /^( {2}[ -]| *[#\n])/;

/** An index of one chart. */
export interface Excerpt {
  readonly text: string;
  readonly versions: readonly Mapping[];
}

/**
 * Cuts one chart out of an index that is laid out as Helm writes it, without parsing the others: a public repository's
 * may have 25 MB. Undefined for any other layout, and for a chart that is not there.
 */
export function excerptOf(index: Buffer, chart: string): Excerpt | undefined {
  const start = index.indexOf(`\n  ${chart}:\n`) + 1;
  if (start === 0) return undefined;
  let end = start;
  do end = index.indexOf('\n', end) + 1 || index.length;
  while (IN_LIST.test(index.toString('latin1', end, end + 3)));
  const text = HEAD + index.toString('utf8', start, end);
  const versions = field(readable(text), 'entries', chart);
  const isWhole = Array.isArray(versions) && versions.every((one) => isMapping(one) && one.name === chart);
  return isWhole ? { text, versions: versions as Mapping[] } : undefined;
}

/** It may use an anchor that is outside it. */
function readable(text: string): unknown {
  try {
    return parseYamlDocuments(text)[0];
  } catch {
    return undefined;
  }
}
