import { parseDocument } from 'yaml';
import { differencesBetween, type Fields, fieldsOf } from './fields';

/** Fields whose values a cluster picks. */
const PICKED_BY_CLUSTER = [
  /^metadata\.uid$/,
  /^spec\.(clusterIP|clusterIPs\.\d+|ports\.\d+\.nodePort|healthCheckNodePort|volumeName)$/,
  /[./]controller-uid$/,
];

const withoutNamespace = (address: string) => address.replace(/ .*\//, ' ');

/** The fields that differ between two renderings of one chart: its passwords, certificates and their checksums. */
export function pickedByChart(rendering: string, again: string): Set<string> {
  const [documents, documentsAgain] = [rendering, again].map((text) => text.split(/^---$/m));
  const [first, second] = [documents, documentsAgain].map((texts) => {
    const changed = texts.filter((_, index) => documents[index] !== documentsAgain[index]);
    // Helm accepts YAML that a strict parser does not. This one notes the errors and goes on.
    return fieldsOf(changed.map((text) => parseDocument(text).toJS()).filter((object) => object?.metadata));
  });
  const varying = differencesBetween(first, second).filter(({ path }) => path);
  return new Set(
    varying.map(({ address, path }) => `${withoutNamespace(address)} ${path.replace(/^stringData/, 'data')}`),
  );
}

/**
 * A generated value cannot be the same in two clusters, but its age can. So each is replaced by the step in which it first
 * appeared. That shows an object that was made anew, a password that was not kept, and a hook that did not run again.
 */
export class GeneratedValues {
  private readonly firstSeen = new Map<string, string>();

  dated(fields: Fields, step: string, ofChart: Set<string>): Fields {
    for (const [address, ofObject] of fields) {
      for (const [path, value] of ofObject) {
        const isPicked = PICKED_BY_CLUSTER.some((pattern) => pattern.test(path)) && value !== 'None';
        if (!isPicked && !ofChart.has(`${withoutNamespace(address)} ${path}`)) continue;
        const key = `${address} ${path} ${value}`;
        if (!this.firstSeen.has(key)) this.firstSeen.set(key, step);
        ofObject.set(path, `generated in ${this.firstSeen.get(key)}`);
      }
    }
    return fields;
  }
}
