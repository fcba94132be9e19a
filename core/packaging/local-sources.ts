import { readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { type Found, items, member, writtenProperty } from '../cloudformation/template/branches';
import { invalidAt, type Path, type TemplateSource } from '../cloudformation/template/template';
import { about, messageOf } from '../contract/failure';
import { HELM_RESOURCE_TYPE } from '../contract/helm';
import { KUBERNETES_RESOURCE_TYPE } from '../contract/kubernetes';
import { decodeText } from '../objects/decode-text';
import { parseHelmValues } from '../objects/helm-values';
import { ARCHIVE_NAME, chartArchive } from './chart-archive';
import { manifestAt } from './manifests';
import { stableGzip } from './stable-gzip';

export interface LocalSource {
  /** Where the path is in the template. */
  readonly path: Path;
  /** What takes its place: a `data:` URL, or the text of a values file. */
  readonly text: string;
}

/** Each `source`, `Chart` and layer of `Values` that is a file or folder, relative to the template, with its content. */
export function localSources(source: TemplateSource): LocalSource[] {
  const inline = (found: readonly Found[], read: (location: string) => string): LocalSource[] => {
    // A loop may name one folder many times, and building it takes a while.
    const texts = new Map<unknown, string>();
    return found.map(({ path, value }) => {
      try {
        if (!texts.has(value)) texts.set(value, read(resolve(dirname(source.file), String(value))));
        return { path, text: texts.get(value) as string };
      } catch (error) {
        throw invalidAt(source, path, `cannot be packaged: ${messageOf(error)}`);
      }
    });
  };
  const ofReleases = (key: string): Found[] => writtenProperty(source, (type) => type === HELM_RESOURCE_TYPE, key);
  const manifests = writtenProperty(source, (type) => type === KUBERNETES_RESOURCE_TYPE, 'Objects')
    .flatMap(items)
    .flatMap((entry) => member(entry, 'source'))
    .filter(({ value }) => isPath(value));
  // A bare name is a chart in a repository, even if a folder has that name.
  const charts = ofReleases('Chart').filter(
    ({ value }) => isPath(value) && (/^[./]/.test(value) || ARCHIVE_NAME.test(value)),
  );
  const valuesFiles = ofReleases('Values')
    .flatMap((values) => [values, ...items(values)])
    .filter(({ value }) => isValuesFile(value));
  return [
    ...inline(manifests, (location) => dataUrl(stableGzip(manifestAt(location)))),
    ...inline(charts, (location) => dataUrl(chartArchive(location, 'Chart'))),
    ...inline(valuesFiles, valuesAt),
  ];
}

function isPath(value: unknown): value is string {
  return typeof value === 'string' && !/^([a-z][a-z0-9+.-]+:|\{\{resolve:)/i.test(value);
}

/** No such text is a YAML mapping or a comment. */
function isValuesFile(value: unknown): boolean {
  return isPath(value) && /^\.{0,2}[\\/]|\.(ya?ml|json)$/i.test(value) && !/^\s*[#{]|:(\s|$)|\n/.test(value);
}

function dataUrl(gzip: Buffer): string {
  return `data:application/gzip;base64,${gzip.toString('base64')}`;
}

/** Parsed here, so that a mistake shows with the template's line instead of in a failed stack. */
function valuesAt(file: string): string {
  const text = decodeText(readFileSync(file), file).replaceAll('\r\n', '\n');
  try {
    parseHelmValues(text);
  } catch (error) {
    throw about(file, error);
  }
  return text;
}
