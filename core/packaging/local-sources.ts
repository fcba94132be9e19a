import { readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { items, member, writtenProperty, type WrittenValue } from '../cloudformation/template/branches';
import { asCall } from '../cloudformation/template/intrinsics';
import { invalidAt, type TemplatePath, type TemplateSource } from '../cloudformation/template/template';
import { about, messageOf } from '../contract/failure';
import { HELM_RESOURCE_TYPE } from '../contract/helm';
import { KUBERNETES_RESOURCE_TYPE } from '../contract/kubernetes';
import { decodeText } from '../yaml/decode-text';
import { parseHelmValues } from '../yaml/helm-values';
import { ARCHIVE_NAME, chartArchive } from './chart-archive';
import { manifestAt } from './manifests';
import { stableGzip } from './stable-gzip';

export const MADE_BY_FUNCTION =
  'cannot be packaged, as a function makes its path. Write the path out, or choose among several with Fn::If';

export interface LocalSource {
  /** Where the path is in the template. */
  readonly path: TemplatePath;
  /** The text that replaces the path in the template: a `data:` URL, or the content of a values file. */
  readonly text: string;
}

/** Each `source`, `Chart` and layer of `Values` that is a file or folder, relative to the template, with its content. */
export function localSources(source: TemplateSource): LocalSource[] {
  const inline = (found: readonly WrittenValue[], read: (location: string) => string): LocalSource[] => {
    // A loop may name one folder many times, and building it takes a while.
    const texts = new Map<unknown, string>();
    return found.map(({ path, value }) => {
      if (typeof value !== 'string') throw invalidAt(source, path, MADE_BY_FUNCTION);
      try {
        if (!texts.has(value)) texts.set(value, read(resolve(dirname(source.file), value)));
        return { path, text: texts.get(value) as string };
      } catch (error) {
        throw invalidAt(source, path, `cannot be packaged: ${messageOf(error)}`);
      }
    });
  };
  const ofReleases = (key: string): WrittenValue[] =>
    writtenProperty(source, (type) => type === HELM_RESOURCE_TYPE, key);
  const manifests = writtenProperty(source, (type) => type === KUBERNETES_RESOURCE_TYPE, 'Objects')
    .flatMap(items)
    .flatMap((entry) => member(entry, 'source'))
    .filter(({ value }) => pathIn(value) !== undefined);
  const charts = ofReleases('Chart').filter(({ value }) => isLocalChart(pathIn(value)));
  const valuesFiles = ofReleases('Values')
    .flatMap((values) => [values, ...items(values)])
    .filter(({ value }) => isValuesFile(pathIn(value)));
  return [
    ...inline(manifests, (location) => dataUrl(stableGzip(manifestAt(location)))),
    ...inline(charts, (location) => dataUrl(chartArchive(location, 'Chart'))),
    ...inline(valuesFiles, valuesAt),
  ];
}

/** The path in a text or in a `Fn::Sub`. Undefined if the text is a URL, or may become one. */
function pathIn(value: unknown): string | undefined {
  const { name, argument } = asCall(value) ?? {};
  const text: unknown = name === 'Fn::Sub' ? [argument].flat()[0] : value;
  return typeof text === 'string' && !/^([a-z][a-z0-9+.${}-]+:|\{\{resolve:|\$\{)/i.test(text) ? text : undefined;
}

/** A bare name is a chart in a repository, even if a folder has that name. */
function isLocalChart(path = ''): boolean {
  return /^[./]/.test(path) || ARCHIVE_NAME.test(path);
}

/** Whether a layer of `Values` is a file's path. Text that could be a YAML mapping or a comment never is. */
function isValuesFile(path = ''): boolean {
  return /^\.{0,2}[\\/]|\.(ya?ml|json)$/i.test(path) && !/^\s*[#{]|:(\s|$)|\n/.test(path);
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
