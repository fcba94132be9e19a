import { join } from 'node:path';

/** The build's output folder. This file and the bundle made from it are both one folder below the package's root. */
export const DIST = join(__dirname, '..', 'dist');
