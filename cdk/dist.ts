import { join } from 'node:path';

/** What the build wrote. This file and the bundle made from it are both one folder below the package's root. */
export const DIST = join(__dirname, '..', 'dist');
