import { join } from 'node:path';
import { templateNames } from '../../../scripts/build/templates';
import { expandProviders } from '../../../core/packaging/provider';
import { readTemplate } from '../../../core/cloudformation/template/read';
import { PROJECT_ROOT } from '../../../scripts/tools/tools';

const FOLDER = join(PROJECT_ROOT, 'templates');

export const TEMPLATE_NAMES = templateNames(FOLDER);

const expanded = new Map(TEMPLATE_NAMES.map((name) => [name, expandProviders(readTemplate(join(FOLDER, name)))]));

/** One of the project's templates as it is deployed, less the function's code. */
export const expandedTemplate = (name: string) => expanded.get(name);
