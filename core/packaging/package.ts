import { checkTemplate } from '../cloudformation/template/check';
import { applyEdits, replaceEntry, replaceScalar, toAscii } from './edits';
import type { Bundles } from './inline-code';
import { localSources } from './local-sources';
import { expandProviders, providersIn } from './provider';
import { checkTemplateSize } from '../cloudformation/template/read';
import { parseSyntax } from '../cloudformation/template/syntax';
import { InvalidTemplate, type TemplateSource } from '../cloudformation/template/template';

/** One ASCII file that the console accepts, with no bucket or transform. The same input gives the same bytes. */
export function packageTemplate(source: TemplateSource, bundles: Bundles): string {
  const problems = checkTemplate(expandProviders(source));
  if (problems.length > 0) throw new InvalidTemplate(problems);

  const { text, file } = source;
  const syntax = parseSyntax(text, file);
  const edits = [
    ...localSources(source).map(({ path, url }) => replaceScalar(text, syntax, path, url)),
    ...[...providersIn(source, bundles)].map(([id, resources]) =>
      replaceEntry(text, syntax, ['Resources', id], resources),
    ),
  ];
  const packaged = toAscii(applyEdits(text, edits));
  checkTemplateSize(packaged, `Once packaged, ${file}`);
  return packaged;
}
