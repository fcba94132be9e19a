import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { load } from 'js-yaml';
import { job, withMetadata } from '../entries';

/** One version of a chart. */
export interface ChartVersion {
  folder: string;
  version: string;
  /** A folder of CRDs that Helm's user applies by hand before an upgrade, as Helm never upgrades `crds/`. */
  crds?: string;
}

/** A chart to compare, in two versions. */
export interface Subject {
  name: string;
  namespace: string;
  /** Those that its objects name, which must exist beforehand. */
  otherNamespaces?: string[];
  old: ChartVersion;
  new: ChartVersion;
  /** The text of a values file. */
  values?: string;
}

export const FAILING_HOOK = 'planned-failure';

function write(path: string, text: string) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

const unzip = (path: string) => gunzipSync(readFileSync(path)).toString();
const chartYaml = (name: string, version: string) => JSON.stringify({ apiVersion: 'v2', name, version });

export const nextPatch = (version: string) =>
  version.replace(/^(v?\d+\.\d+\.)(\d+)/, (_, minor, patch) => minor + (Number(patch) + 1));

/** Makes charts of what a public chart rendered: `old.yaml.gz`, `new.yaml.gz`, and `*-crds.yaml.gz` if it has any. */
export function renderedSubject(source: string, scratch: string): Subject {
  const name = basename(source);
  function chart(age: 'old' | 'new', version: string): ChartVersion {
    const folder = mkdtempSync(join(scratch, 'chart-'));
    // Helm's record leaves subcharts out, so the text is not stored twice and the large ones fit.
    const subchart = join(folder, 'charts/rendered');
    write(join(folder, 'Chart.yaml'), chartYaml(name, version));
    write(join(subchart, 'Chart.yaml'), chartYaml('rendered', version));
    write(join(subchart, 'objects.txt'), unzip(join(source, `${age}.yaml.gz`)));
    write(join(subchart, 'templates/objects.yaml'), '{{ .Files.Get "objects.txt" }}');
    const packedCrds = join(source, `${age}-crds.yaml.gz`);
    if (!existsSync(packedCrds)) return { folder, version };
    const [, ...files] = unzip(packedCrds).split(/^# Source: .*\n/m);
    files.forEach((text, index) => write(join(subchart, `crds/${index}.yaml`), text));
    return { folder, version, crds: join(subchart, 'crds') };
  }
  const named = unzip(join(source, 'new.yaml.gz')).matchAll(/^ {2}namespace: "?([\w-]+)/gm);
  const otherNamespaces = [...named].map(([, namespace]) => namespace);
  return { name, namespace: name, otherNamespaces, old: chart('old', '1.0.0'), new: chart('new', '2.0.0') };
}

/** A chart as its authors wrote it. Its new version differs by the number alone, which most charts put in labels. */
export function folderSubject(folder: string, valuesFile?: string): Subject {
  const name = basename(folder);
  const { version } = load(readFileSync(join(folder, 'Chart.yaml'), 'utf8')) as { version: string };
  return {
    name,
    namespace: name,
    old: { folder, version },
    new: { folder, version: nextPatch(nextPatch(version)) },
    values: valuesFile && readFileSync(join(folder, valuesFile), 'utf8'),
  };
}

/** The values files with which a chart's authors test it, relative to its folder. */
export function ciValuesOf(folder: string): string[] {
  const files = existsSync(join(folder, 'ci')) ? readdirSync(join(folder, 'ci')) : [];
  return files.filter((file) => /\.ya?ml$/.test(file)).map((file) => `ci/${file}`);
}

/** A copy whose upgrade fails as late as can be: in a hook, once every object is written. */
export function withFailingHook(chart: ChartVersion, scratch: string): ChartVersion {
  const folder = mkdtempSync(join(scratch, 'chart-'));
  cpSync(chart.folder, folder, { recursive: true, dereference: true });
  const annotations = { 'helm.sh/hook': 'post-upgrade', 'helm.sh/hook-weight': '1000' };
  const hook = withMetadata(job(FAILING_HOOK, 'stand-in/fail'), { annotations });
  write(join(folder, `templates/${FAILING_HOOK}.yaml`), JSON.stringify(hook, null, 1));
  return { ...chart, folder };
}
