import { checkTemplate } from '../cloudformation/template/check';
import { asCall, splitAttribute } from '../cloudformation/template/intrinsics';
import { checkTemplateSize } from '../cloudformation/template/read';
import { parseSyntax, type Syntax } from '../cloudformation/template/syntax';
import { invalidAt, InvalidTemplate, type TemplateSource } from '../cloudformation/template/template';
import { toValues } from '../cloudformation/template/values';
import { field } from '../objects/object';
import { applyEdits, type Edit, replaceEntry, replaceScalar, toAscii } from './edits';
import type { Bundles } from './inline-code';
import { localSources, MADE_BY_FUNCTION } from './local-sources';
import { noteEdits, withNotes } from './notes';
import { expandProviders, providersIn } from './provider';

/** One ASCII file that the console accepts, with no bucket. The same input gives the same bytes. */
export function packageTemplate(source: TemplateSource, bundles: Bundles, format?: 'json'): string {
  const notes = noteEdits(source);
  const problems = checkTemplate(expandProviders(withNotes(source, {}, notes)));
  if (problems.length > 0) throw new InvalidTemplate(problems);

  const { text, file } = source;
  const syntax = parseSyntax(text, file);
  const edited = applyEdits(text, [
    ...notes,
    ...sourceEdits(source, syntax),
    ...providerEdits(source, syntax, bundles),
  ]);
  const packaged = toAscii(format === 'json' ? asJson(edited, file) : edited);
  checkTemplateSize(packaged, `Once packaged, ${file}`);
  return packaged;
}

/**
 * The edits that inline local files. A loop stays in the packaged template, so all its rounds share one inlined text.
 */
function sourceEdits(source: TemplateSource, syntax: Syntax): Edit[] {
  const written = toValues(syntax);
  const edits = localSources(source).map(({ path, text }): [string, Edit] => {
    const place = source.writtenPath(path);
    if (typeof field(written, ...place) !== 'string') throw invalidAt(source, path, MADE_BY_FUNCTION);
    return [JSON.stringify(place), replaceScalar(source.text, syntax, place, text)];
  });
  return [...new Map(edits).values()];
}

function providerEdits(source: TemplateSource, syntax: Syntax, bundles: Bundles): Edit[] {
  return [...providersIn(source, bundles)].map(([id, resources]) => {
    const path = ['Resources', id];
    if (source.writtenPath(path).length > path.length) {
      throw invalidAt(source, path, 'is a provider in a loop. Write it once, outside of the loop');
    }
    return replaceEntry(source.text, syntax, path, resources);
  });
}

function asJson(text: string, file: string): string {
  // The form with a dot is YAML's.
  const withListedAttribute = (_key: string, value: unknown): unknown => {
    const { name, argument } = asCall(value) ?? {};
    return name === 'Fn::GetAtt' && typeof argument === 'string' ? { [name]: splitAttribute(argument) } : value;
  };
  return `${JSON.stringify(toValues(parseSyntax(text, file)), withListedAttribute, 2)}\n`;
}
