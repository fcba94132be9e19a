import * as v from 'valibot';
import { mapping } from './schema';

/** A host has a dot or a port, or is localhost. Any other first word of an image is an account on Docker Hub. */
const LOCATION = /^(localhost|[a-z0-9-]+(\.[a-z0-9-]+)+|[a-z0-9-]+(?=:))(:\d+)?(\/[a-z0-9][a-z0-9._-]*)*\/?$/;

const location = (example: string): v.GenericSchema<string> =>
  v.pipe(
    v.string('must be text'),
    v.regex(LOCATION, `must be a registry's host in lower case, with any port and path, such as ${example}`),
    v.transform((written) => written.replace(/\/$/, '')),
  );

/** Maps a registry, or a path in a registry, to the place from which its images are pulled instead. */
export const imageMirror = v.pipe(
  mapping,
  v.record(location('docker.io'), location('mirror.example/hub')),
) as unknown as v.GenericSchema<ImageMirror>;

export type ImageMirror = Readonly<Record<string, string>>;
