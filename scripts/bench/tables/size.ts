import { gzipSync } from 'node:zlib';
import { parseManifest } from '../../../core/objects/parse';
import { CREATE, DELETE } from '../contender';
import { ours } from '../provider';
import { race } from '../race';
import { memory, type Table, time, whole } from '../table';
import { configMaps, corpusText } from '../workloads';

export const scale: Table = {
  title: 'Growth with the number of objects',
  rounds: 1,
  columns: ['Objects', 'Create', 'Delete', 'Create, per object', 'Peak memory'],
  async *rows({ direct: target, rounds }) {
    for (const count of [500, 5000]) {
      const workload = configMaps(count);
      const results = await race({ target, workload, contenders: [ours], steps: [CREATE, DELETE], rounds });
      const samples = results.flat();
      yield [workload.name, ...samples.map(time), `${(samples[0]!.ms / count).toFixed(2)} ms`, memory(samples[0])];
    }
  },
};

export const large: Table = {
  title: 'Large manifests as one resource, from S3',
  rounds: 1,
  columns: ['Manifest', 'Objects', 'YAML', 'Create', 'Peak memory', 'Delete', 'Peak memory'],
  async *rows({ direct: target, rounds }) {
    for (const name of ['argo-cd', 'kube-prometheus']) {
      const text = corpusText(name);
      if (!text) continue;
      const workload = { name, objects: [], source: target.cloud.s3.put('bench', name, gzipSync(text)) };
      const results = await race({ target, workload, contenders: [ours], steps: [CREATE, DELETE], rounds });
      const figures = results.flat().flatMap((sample) => [time(sample), memory(sample)]);
      yield [name, whole(parseManifest(text).length), `${(text.length / 1e6).toFixed(1)} MB`, ...figures];
    }
  },
};
