import { readFileSync } from 'node:fs';
import { gunzip } from '../../basics/gunzip';

// Helm's own limit on a chart's size once it is unpacked.
export const MAX_CHART_BYTES = 100 * 1024 * 1024;
export const MAX_SUBCHART_DEPTH = 8;

/** The chart's archive at this path, decompressed. */
export function tarIn(path: string): Buffer {
  return gunzip(readFileSync(path), "The chart's archive", MAX_CHART_BYTES);
}
